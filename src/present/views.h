/* The views, and the pieces that they share with each other and with the summary. Private to this folder. */
#pragma once

#include "present/report.h"

void print_flat_text(struct report *report, const struct terminal *terminal);
void print_graph_text(struct report *report, const struct terminal *terminal);
void print_flat_json(struct report *report, FILE *stream);
void print_graph_json(struct report *report, FILE *stream);

/* The runs, totals and warnings. Returns whether there are rows to follow. */
bool print_header(const struct report *report, const struct terminal *terminal);

/* "1,234 Ir in 3 threads of 2 processes". The caller frees it. */
char *describe_totals(const struct report *report);

/* The flat view's table alone. */
void print_flat_table(struct report *report, const struct terminal *terminal);

/* Says how many functions the limit left out, if any. */
void print_footer(const struct report *report, const struct terminal *terminal);

/* A column's title: "Self Ir". The caller frees it. */
char *cost_title(const struct report *report, const char *kind);
