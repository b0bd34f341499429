/* A report: one profile, analysed once, and the table of views that show it as text, JSON or CSV. */
#pragma once

#include "analyse/labels.h"
#include "analyse/sampling.h"
#include "analyse/tree.h"
#include "base/error.h"
#include "base/text.h"
#include "present/terminal.h"

#define CLEANUP_REPORT CLEANUP(report_deinit)

/* SORT_USUAL is the view's own order. */
enum report_sort { SORT_USUAL, SORT_SELF, SORT_INCLUSIVE, SORT_CALLS, SORT_NAME };

struct report {
    const struct profile *profile;
    event_id event;          /* orders the rows, and is the first that text shows */
    ARRAY(event_id) beside;  /* further events that text and CSV show */
    bool only_shares_beside; /* one column for each, which may be left out */
    enum report_sort sort;
    size_t limit; /* the most functions, or other rows, that text shows */
    enum tree_direction direction;
    double threshold;            /* the least percentage that text shows; negative for the view's usual one */
    const char *filters;         /* as the user gave them, or NULL */
    bool by_function;            /* one of them chose among stacks */
    int64_t unfiltered_whole;    /* of the event */
    const char *const *csv_keys; /* set while rows are printed as CSV */
    struct sampling sampling;
    struct flat flat;
    struct labels labels;
    ARRAY(bool) chosen; /* by function; empty for all */
    bool objects_chosen;
    text_list warnings; /* the profile's, and doubts that came up in the analysis */
};

struct view {
    const char *name;
    size_t terminal_limit; /* how many rows a terminal gets by default */
    void (*print_text)(struct report *report, const struct terminal *terminal);
    void (*print_json)(struct report *report, FILE *stream);
    const char *const *csv_keys;
    unsigned sorts; /* a bit for each enum report_sort that it has, beside its usual one */
};

/* The first is the default, and the last has no name. */
extern const struct view views[];

void report_init(struct report *report, const struct profile *profile, event_id event);
/* The same, for output that shows no function's inclusive cost, and so needs no warning about it. */
void report_init_for_lines(struct report *report, const struct profile *profile, event_id event);
void report_deinit(struct report *report);

/* Puts the shares of misses and mispredictions beside the event, where they have been derived. */
void report_add_miss_shares(struct report *report);

/* Every row, with the report's events. The warnings are left to the caller. */
void report_print_csv(struct report *report, const struct view *view, FILE *stream);

/* Narrows the report to the functions that this and earlier patterns match: by name, by name without its parameter
 * list, or by symbol, as plain text or with shell wildcards. It is an error if none matches. */
MUST_CHECK struct error *report_choose(struct report *report, const char *pattern);

/* Narrows the report further, to the functions of the objects that any of the patterns matches: by path or file name,
 * by file name without its ".so" and version, or with shell wildcards. It is an error if a pattern matches none. */
MUST_CHECK struct error *report_choose_objects(struct report *report, const char *const *patterns, size_t count);

static inline bool report_shows(const struct report *report, function_id function) {
    return !report->chosen.count || report->chosen.items[function];
}
