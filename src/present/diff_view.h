/* A diff as text, a Markdown table, JSON or CSV. */
#pragma once

#include "analyse/diff.h"
#include "present/report.h"

#define CLEANUP_COMPARISON CLEANUP(comparison_deinit)

struct comparison {
    const char *paths[SIDES];
    size_t limit; /* the most rows that text and Markdown show */
    struct diff diff;
    struct report reports[SIDES]; /* the new side's has every warning */
};

/* Takes one with its paths, and its diff as diff_compute takes it. It needs its deinit after an error too. */
MUST_CHECK struct error *comparison_init(struct comparison *comparison);
void comparison_deinit(struct comparison *comparison);

void print_diff_text(const struct comparison *comparison, const struct terminal *terminal);
void print_diff_markdown(const struct comparison *comparison, FILE *stream);

/* As CSV, the warnings are left to the caller. */
void print_diff_data(struct comparison *comparison, bool csv, FILE *stream);

/* "+12.50%", or "-" from nothing. The caller frees it. */
char *format_growth(int64_t old, int64_t new);
