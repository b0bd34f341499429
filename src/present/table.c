#include "present/table.h"

#include <stdint.h>

#include "base/memory.h"
#include "base/text.h"

enum {
    GAP = 2,
    /* Where there is no terminal, a flexible column wider than this goes last. */
    WIDEST_PADDING = 50,
    /* Columns are left out until the flexible one has this much. */
    COMFORTABLE_WIDTH = 28,
    NARROWEST = 8,
};

struct layout {
    size_t widths[TEXT_TABLE_MAX_COLUMNS]; /* 0 for a column that is left out */
    size_t order[TEXT_TABLE_MAX_COLUMNS];
};

static size_t smaller(size_t left, size_t right) {
    return left < right ? left : right;
}

static size_t larger(size_t left, size_t right) {
    return left > right ? left : right;
}

void text_table_deinit(struct text_table *table) {
    array_for_each (row, &table->rows) {
        for (size_t i = 0; i < table->column_count; i++)
            free(row->cells[i]);
        free(row->suffix);
    }
    array_deinit(&table->rows);
}

static void make_printable(char **cell) {
    CLEANUP_FREE char *bytes = *cell;
    *cell = text_printable(bytes ?: "");
}

void text_table_add(struct text_table *table, struct text_row row) {
    for (size_t i = 0; i < table->column_count; i++)
        make_printable(&row.cells[i]);
    make_printable(&row.suffix);
    array_push(&table->rows, row);
}

static size_t natural_width(const struct text_table *table, size_t index) {
    const struct text_column *column = &table->columns[index];
    size_t width = 0;
    array_for_each (row, &table->rows)
        width = larger(width,
                       text_width(row->cells[index]) + (column->flexible ? row->indent + text_width(row->suffix) : 0));
    return width ? larger(width, text_width(column->title)) : 0;
}

static size_t width_beside(const struct text_table *table, const struct layout *layout, size_t flexible) {
    size_t width = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (i != flexible && layout->widths[i])
            width += layout->widths[i] + GAP;
    return width;
}

static void fit(const struct text_table *table, struct layout *layout, size_t flexible, size_t width) {
    size_t wanted = smaller(layout->widths[flexible], larger(COMFORTABLE_WIDTH, 2 * width / 5));
    for (int order = 1; order < TEXT_TABLE_MAX_COLUMNS && width_beside(table, layout, flexible) + wanted > width;
         order++)
        for (size_t i = 0; i < table->column_count; i++)
            if (table->columns[i].drop_order == order)
                layout->widths[i] = 0;
    size_t room = width - smaller(width, width_beside(table, layout, flexible));
    layout->widths[flexible] = smaller(layout->widths[flexible], larger(room, NARROWEST));
}

static struct layout lay_out(const struct text_table *table, const struct terminal *terminal) {
    struct layout layout = {0};
    size_t flexible = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        layout.order[i] = i;
        if ((terminal->width && !terminal->redirected) || !table->columns[i].only_on_terminal)
            layout.widths[i] = natural_width(table, i);
        if (table->columns[i].flexible)
            flexible = i;
    }
    if (terminal->width) {
        fit(table, &layout, flexible, terminal->width);
    } else if (layout.widths[flexible] > WIDEST_PADDING) {
        for (size_t i = flexible; i < table->column_count; i++)
            layout.order[i] = i + 1 < table->column_count ? i + 1 : flexible;
    }
    return layout;
}

static char *fitted_cell(const char *cell, const char *suffix, size_t indent, size_t width) {
    indent = smaller(indent, width - smaller(width, NARROWEST));
    width -= indent;
    size_t least_for_cell = smaller(text_width(cell), width / 3);
    CLEANUP_FREE char *end = text_shorten(suffix, width - least_for_cell);
    CLEANUP_FREE char *start = text_shorten(cell, width - text_width(end));
    return must_asprintf("%*s%s%s", (int)indent, "", start, end);
}

static void print_row(const struct text_table *table, const struct layout *layout, const struct text_row *row,
                      const struct terminal *terminal) {
    size_t spaces = 0; /* owed before the next text, so that no line ends in any */
    for (size_t place = 0; place < table->column_count; place++) {
        size_t i = layout->order[place];
        const struct text_column *column = &table->columns[i];
        size_t width = layout->widths[i];
        if (!width)
            continue;
        CLEANUP_FREE char *text = fitted_cell(row->cells[i], column->flexible ? row->suffix : "",
                                              column->flexible ? row->indent : 0, terminal->width ? width : SIZE_MAX);
        size_t padding = width - smaller(width, text_width(text));
        spaces += column->left_aligned ? 0 : padding;
        if (*text) {
            fprintf(terminal->stream, "%*s", (int)spaces, "");
            terminal_write(terminal, row->style ?: column->style, text);
            spaces = 0;
        }
        spaces += GAP + (column->left_aligned ? padding : 0);
    }
    fputc('\n', terminal->stream);
}

void text_table_print(const struct text_table *table, const struct terminal *terminal) {
    struct layout layout = lay_out(table, terminal);
    struct text_row titles = {.suffix = "", .style = STYLE_BOLD};
    for (size_t i = 0; i < table->column_count; i++)
        titles.cells[i] = (char *)table->columns[i].title;
    print_row(table, &layout, &titles, terminal);
    array_for_each (row, &table->rows)
        if (!ferror(terminal->stream))
            print_row(table, &layout, row, terminal);
}
