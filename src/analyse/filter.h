/* Narrowing a profile. Values of one kind are alternatives, and a cost must pass every kind that has a value.
 *
 * Threads, processes, ranks and parts are exact on both families of facts. Functions are exact on stacks; a graph has
 * only edges, so there the cost of a function that is reached both inside and outside the filter is an estimate. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

enum filter_kind {
    FILTER_FOCUS,   /* cost incurred while one of these functions is on the stack */
    FILTER_IGNORE,  /* cost incurred while none of these is */
    FILTER_OBJECT,  /* changes no figure: the functions of all other objects become one */
    FILTER_THREAD,  /* numbers and ranges, as in "1,4-7", or a name */
    FILTER_PROCESS, /* likewise */
    FILTER_RANK,    /* numbers and ranges */
    FILTER_PART,    /* numbers and ranges, or a label */
    FILTER_KINDS,
};

struct filter {
    ARRAY(const char *) values[FILTER_KINDS]; /* borrowed */
    bool timed;
    int64_t from; /* nanoseconds since the run's start */
    int64_t to;   /* the first that is left out */
};

void filter_deinit(struct filter *filter);

/* Whether it keeps everything. */
bool filter_is_empty(const struct filter *filter);

/* Whether it chooses among stacks. */
static inline bool filter_is_by_function(const struct filter *filter) {
    return filter->values[FILTER_FOCUS].count || filter->values[FILTER_IGNORE].count;
}

/* Narrows the profile in place, and adds a warning where the result is not exact. Functions and locations keep their
 * ids. It is an error if a value matches nothing, or if no cost is left; the profile is then fit only to destroy. */
MUST_CHECK struct error *filter_profile(const struct filter *filter, struct profile *profile);

/* Whether the text is a list such as "1,4-7". `listed` gets whether it holds the number. */
bool filter_read_numbers(const char *list, int64_t number, bool *listed);
