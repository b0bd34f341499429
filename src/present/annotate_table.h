/* The table that annotated source and machine code share. Private to this folder. */
#pragma once

#include "present/annotate_text.h"
#include "present/table.h"

#define CLEANUP_ANNOTATE_TABLE CLEANUP(annotate_table_deinit)

enum { CELL_COST, CELL_PERCENT, CELL_RUNS, CELL_PLACE, CELL_JUMPS, CELL_TEXT, ANNOTATE_CELLS };

struct annotate_table {
    const struct annotate_text *text;
    struct text_column columns[ANNOTATE_CELLS];
    struct text_table table;
    char *cost_title;
};

/* It must not move afterwards. */
void annotate_table_init(struct annotate_table *table, const struct annotate_text *text, const char *place_title,
                         const char *text_title);
void annotate_table_deinit(struct annotate_table *table);

/* Code is never cut to fit, so names are shortened before they go in. */
void annotate_table_print(const struct annotate_table *table);

/* Any bytes, made printable and short enough for a row on the terminal. The caller frees the result. */
char *annotate_fit_name(const struct annotate_text *text, const char *name);

/* A row with its figures filled in, and bold if the cost is high. */
struct text_row annotate_cost_row(const struct annotate_text *text, int64_t self, int64_t executions);

/* A call's figures are in brackets, since they are not part of the column's sum. */
struct text_row annotate_call_row(const struct annotate_text *text, const struct call_row *call, size_t indent);

/* "-> line 12, taken 5 of 8 times (62.5%)" */
struct text_row annotate_jump_row(const struct jump_row *jump, const char *target, size_t indent);

/* "== NAME: 1,234 Ir, 12.3%". */
void annotate_heading(const struct annotate_text *text, const char *name, int64_t self);

/* The threshold as a cost. */
int64_t annotate_least_cost(const struct annotate_text *text, int64_t whole);

/* A function's name and what tells it from its namesakes. The caller frees it. */
char *annotate_function_name(const struct annotate_text *text, function_id function);
