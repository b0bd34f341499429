/* A table of text. On a terminal it is made to fit, by leaving out the columns that matter least and then shortening
 * the flexible one. Elsewhere nothing is left out, and a flexible column with very long cells goes last. A column with
 * no text in it is never shown. */
#pragma once

#include "base/array.h"
#include "present/terminal.h"

#define CLEANUP_TEXT_TABLE CLEANUP(text_table_deinit)

enum { TEXT_TABLE_MAX_COLUMNS = 14, TEXT_TABLE_MAX_EXTRA_COLUMNS = 192 };

struct text_column {
    const char *title; /* printable */
    bool left_aligned;
    bool flexible;
    bool only_on_terminal;
    int drop_order; /* 1 is the first to go; 0 stays */
    enum style style;
};

struct text_row {
    char *cells[TEXT_TABLE_MAX_COLUMNS]; /* NULL for an empty one */
    char **extra_cells;                  /* one for each extra column, or NULL */
    char *suffix;                        /* follows the flexible cell, and is shortened last */
    size_t indent;                       /* of the flexible cell, which keeps it when shortened */
    enum style style;
};

struct text_table {
    const struct text_column *columns;
    size_t column_count;
    /* Columns that are known only at run time stand before this one. The table frees their titles. */
    size_t extra_place;
    ARRAY(struct text_column) extra_columns;
    ARRAY(struct text_row) rows;
};

void text_table_deinit(struct text_table *table);

/* Takes over the row's strings, which may hold any bytes. An empty row is a blank line. */
void text_table_add(struct text_table *table, struct text_row row);

void text_table_print(const struct text_table *table, const struct terminal *terminal);
