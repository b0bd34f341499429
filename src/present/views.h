/* The views, and the pieces that they share with each other and with the summary and the page.
 * The caller frees every string that is returned. */
#pragma once

#include "analyse/waits.h"
#include "present/report.h"
#include "present/table.h"

void print_flat_text(struct report *report, const struct terminal *terminal);
void print_graph_text(struct report *report, const struct terminal *terminal);
void print_tree_text(struct report *report, const struct terminal *terminal);
void print_threads_text(struct report *report, const struct terminal *terminal);
void print_objects_text(struct report *report, const struct terminal *terminal);
void print_usage_text(struct report *report, const struct terminal *terminal);
void print_fpe_text(struct report *report, const struct terminal *terminal);
void print_lines_text(struct report *report, const struct terminal *terminal);
void print_ranks_text(struct report *report, const struct terminal *terminal);
void print_openmp_text(struct report *report, const struct terminal *terminal);

void print_flat_json(struct report *report, FILE *stream);
void print_graph_json(struct report *report, FILE *stream);
void print_tree_json(struct report *report, FILE *stream);
void print_threads_json(struct report *report, FILE *stream);
void print_objects_json(struct report *report, FILE *stream);
void print_usage_json(struct report *report, FILE *stream);
void print_fpe_json(struct report *report, FILE *stream);
void print_lines_json(struct report *report, FILE *stream);
void print_ranks_json(struct report *report, FILE *stream);
void print_openmp_json(struct report *report, FILE *stream);

/* Names the largest loss, and the speed-up without it. NULL if the profile has no OpenMP team. */
char *describe_openmp_loss(const struct report *report);

/* Sorts the flat rows as the user asked, or else in the view's usual way. */
void report_sort_functions(struct report *report, enum report_sort usual);

/* Whether any event that text shows has a cost here. */
bool report_has_cost(const struct report *report, const int64_t *costs);

/* The threshold, as a cost. */
int64_t report_least_cost(const struct report *report);

struct row_count {
    size_t above_threshold;
    size_t below_threshold;
};

/* Count a row, and return whether the threshold and the limit let text show it. */
bool admit_row(const struct report *report, struct row_count *count, int64_t cost);
bool admit_function(const struct report *report, struct row_count *count, const struct flat_row *row);

enum event_columns { SELF_COLUMNS, INCLUSIVE_COLUMNS, SELF_AND_INCLUSIVE_COLUMNS };

/* The further events' columns go before the column at `place`. A row's cells need `inclusive` for the third kind only.
 */
void add_event_columns(struct text_table *table, const struct report *report, size_t place, enum event_columns kind);
char **event_cells(const struct report *report, const int64_t *costs, const int64_t *inclusive);

/* The runs, totals and warnings, and a blank line. */
void print_run_facts(const struct report *report, const struct terminal *terminal);

/* Those, and returns whether there are costs to follow. */
bool print_header(const struct report *report, const struct terminal *terminal);

/* "1,234 Ir in 3 threads of 2 processes" */
char *describe_totals(const struct report *report);

/* The flat view's table alone. */
struct row_count print_flat_table(struct report *report, bool only_self_costs, const struct terminal *terminal);

/* The first waits, leaving out those shorter than `least`. */
void print_waits_table(const struct report *report, const struct waits *waits, size_t limit, int64_t least,
                       const struct terminal *terminal);

/* Says how many rows the limit and the threshold left out, if any. */
void print_footer(const struct report *report, struct row_count count, const char *what,
                  const struct terminal *terminal);

/* A column's title: "Self Ir". */
char *cost_title(const struct report *report, const char *kind);

/* NULL where calls were never counted, so that the column is left out. */
char *calls_cell(const struct report *report, int64_t calls);

/* NULL unless the profile has both samples and calls, and the row has some of each. */
char *per_call_cell(const struct report *report, int64_t cost, int64_t calls);

/* The header's lines about samples, if the profile was recorded. */
void print_sampling_facts(const struct report *report, const struct terminal *terminal);
void add_sampling_doubts(struct report *report);

/* The header's lines of geometry and of miss and misprediction rates. Returns whether there were any. */
bool print_simulation_facts(const struct report *report, const struct terminal *terminal);

/* Whether those lines give this event's total, or its parts. */
bool rates_cover(const struct report *report, const char *event);

/* "I1 32 KiB 8-way, ..., 64-byte lines", or NULL if none were simulated. */
char *describe_caches(const struct profile *profile);

/* The header's lines of floating-point exceptions and the first NaN. Returns whether there were any. */
bool print_exception_facts(const struct profile *profile, const struct terminal *terminal);

/* If the event has no cost, says why and returns true. */
bool explain_if_empty(const struct report *report, const struct terminal *terminal);

/* Observations of waits differ in weight, so wall time has no margin. Nor have exceptions, which are counted. */
bool report_has_margins(const struct report *report);

/* Of the share that so many samples show, in percentage points of the total. */
double report_margin(const struct report *report, int64_t samples);
