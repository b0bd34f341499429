/* The steps of filtering, private to the files named filter*. Each changes the profile in place. */
#pragma once

#include "analyse/filter.h"
#include "profile/schema.h"

/* Removes the rows that are not marked, and every row that refers to one, and renumbers the rest. An unknown row stays,
 * but if it is not marked, facts that refer to it go. Not for tables that refer to their own rows. */
void filter_rows(struct profile *profile, enum table_kind kind, const bool *kept);

/* Threads, processes, ranks and parts. */
MUST_CHECK struct error *filter_tasks(const struct filter *filter, struct profile *profile);

MUST_CHECK struct error *filter_time(struct profile *profile, int64_t from, int64_t to);

/* Keeps the graph's cost that was incurred at or under a marked location, or else the rest of it. */
void filter_graph(struct profile *profile, const bool *marked_locations, bool keep_inside);

MUST_CHECK struct error *filter_objects(const struct filter *filter, struct profile *profile);
