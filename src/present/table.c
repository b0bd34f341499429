#include "present/table.h"

#include <stdint.h>

#include "base/memory.h"
#include "base/text.h"
#include "present/shorten.h"

enum {
    GAP = 2,
    /* Where there is no terminal, a flexible column wider than this goes last. */
    WIDEST_PADDING = 50,
    /* Columns are left out until the flexible one has this much. */
    COMFORTABLE_WIDTH = 28,
    NARROWEST = 8,
    MOST_COLUMNS = TEXT_TABLE_MAX_COLUMNS + TEXT_TABLE_MAX_EXTRA_COLUMNS,
};

struct layout {
    size_t widths[MOST_COLUMNS]; /* 0 for a column that is left out */
    size_t order[MOST_COLUMNS];
};

static size_t smaller(size_t left, size_t right) {
    return left < right ? left : right;
}

static size_t larger(size_t left, size_t right) {
    return left > right ? left : right;
}

static size_t count_columns(const struct text_table *table) {
    return table->column_count + table->extra_columns.count;
}

static bool is_extra(const struct text_table *table, size_t index) {
    return index >= table->extra_place && index - table->extra_place < table->extra_columns.count;
}

static size_t fixed_index(const struct text_table *table, size_t index) {
    return index < table->extra_place ? index : index - table->extra_columns.count;
}

static const struct text_column *column_at(const struct text_table *table, size_t index) {
    return is_extra(table, index) ? &table->extra_columns.items[index - table->extra_place]
                                  : &table->columns[fixed_index(table, index)];
}

static char **cell_at(const struct text_table *table, const struct text_row *row, size_t index) {
    return is_extra(table, index) ? &row->extra_cells[index - table->extra_place]
                                  : (char **)&row->cells[fixed_index(table, index)];
}

void text_table_deinit(struct text_table *table) {
    array_for_each (row, &table->rows) {
        for (size_t i = 0; i < count_columns(table); i++)
            free(*cell_at(table, row, i));
        free(row->extra_cells);
        free(row->suffix);
    }
    array_for_each (column, &table->extra_columns)
        free((char *)column->title);
    array_deinit(&table->extra_columns);
    array_deinit(&table->rows);
}

static void make_printable(char **cell) {
    CLEANUP_FREE char *bytes = *cell;
    *cell = text_printable(bytes ?: "");
}

void text_table_add(struct text_table *table, struct text_row row) {
    if (table->extra_columns.count && !row.extra_cells)
        row.extra_cells = must_calloc(table->extra_columns.count, sizeof *row.extra_cells);
    for (size_t i = 0; i < count_columns(table); i++)
        make_printable(cell_at(table, &row, i));
    make_printable(&row.suffix);
    array_push(&table->rows, row);
}

static size_t natural_width(const struct text_table *table, size_t index) {
    const struct text_column *column = column_at(table, index);
    size_t width = 0;
    array_for_each (row, &table->rows)
        width = larger(width, text_width(*cell_at(table, row, index)) +
                                  (column->flexible ? row->indent + text_width(row->suffix) : 0));
    return width ? larger(width, text_width(column->title)) : 0;
}

static size_t width_beside(const struct text_table *table, const struct layout *layout, size_t flexible) {
    size_t width = 0;
    for (size_t i = 0; i < count_columns(table); i++)
        if (i != flexible && layout->widths[i])
            width += layout->widths[i] + GAP;
    return width;
}

static void fit(const struct text_table *table, struct layout *layout, size_t flexible, size_t width) {
    size_t wanted = smaller(layout->widths[flexible], larger(COMFORTABLE_WIDTH, 2 * width / 5));
    for (int order = 1; order < TEXT_TABLE_MAX_COLUMNS && width_beside(table, layout, flexible) + wanted > width;
         order++)
        for (size_t i = 0; i < count_columns(table); i++)
            if (column_at(table, i)->drop_order == order)
                layout->widths[i] = 0;
    size_t room = width - smaller(width, width_beside(table, layout, flexible));
    layout->widths[flexible] = smaller(layout->widths[flexible], larger(room, NARROWEST));
}

static struct layout lay_out(const struct text_table *table, const struct terminal *terminal) {
    struct layout layout = {0};
    size_t flexible = 0;
    for (size_t i = 0; i < count_columns(table); i++) {
        layout.order[i] = i;
        if ((terminal->width && !terminal->redirected) || !column_at(table, i)->only_on_terminal)
            layout.widths[i] = natural_width(table, i);
        if (column_at(table, i)->flexible)
            flexible = i;
    }
    if (terminal->width)
        fit(table, &layout, flexible, terminal->width);
    if (terminal->width ? terminal->whole_names : layout.widths[flexible] > WIDEST_PADDING) {
        for (size_t i = flexible; i < count_columns(table); i++)
            layout.order[i] = i + 1 < count_columns(table) ? i + 1 : flexible;
    }
    return layout;
}

static char *fitted_cell(const char *cell, const char *suffix, size_t indent, size_t width) {
    indent = smaller(indent, width - smaller(width, NARROWEST));
    width -= indent;
    size_t least_for_cell = smaller(text_width(cell), width / 3);
    CLEANUP_FREE char *end = text_shorten(suffix, width - least_for_cell);
    CLEANUP_FREE char *start = shorten_name(cell, width - text_width(end));
    return must_asprintf("%*s%s%s", (int)indent, "", start, end);
}

static void print_row(const struct text_table *table, const struct layout *layout, const struct text_row *row,
                      const struct terminal *terminal) {
    size_t spaces = 0; /* owed before the next text, so that no line ends in any */
    for (size_t place = 0; place < count_columns(table); place++) {
        size_t i = layout->order[place];
        const struct text_column *column = column_at(table, i);
        size_t width = layout->widths[i];
        if (!width)
            continue;
        const char *text = *cell_at(table, row, i);
        size_t room = terminal->width && !terminal->whole_names ? width : SIZE_MAX;
        size_t used = text_width(text);
        CLEANUP_FREE char *fitted = NULL;
        if (used > room || (column->flexible && (*row->suffix || row->indent))) {
            fitted = fitted_cell(text, column->flexible ? row->suffix : "", column->flexible ? row->indent : 0, room);
            text = fitted;
            used = text_width(text);
        }
        size_t padding = width - smaller(width, used);
        spaces += column->left_aligned ? 0 : padding;
        if (*text) {
            for (; spaces; spaces--)
                putc_unlocked(' ', terminal->stream);
            terminal_write(terminal, row->style ?: column->style, text);
        }
        spaces += GAP + (column->left_aligned ? padding : 0);
    }
    fputc('\n', terminal->stream);
}

void text_table_print(const struct text_table *table, const struct terminal *terminal) {
    struct layout layout = lay_out(table, terminal);
    char *extra_titles[TEXT_TABLE_MAX_EXTRA_COLUMNS];
    struct text_row titles = {.extra_cells = extra_titles, .suffix = "", .style = STYLE_BOLD};
    for (size_t i = 0; i < count_columns(table); i++)
        *cell_at(table, &titles, i) = (char *)column_at(table, i)->title;
    print_row(table, &layout, &titles, terminal);
    array_for_each (row, &table->rows)
        if (!ferror(terminal->stream))
            print_row(table, &layout, row, terminal);
}
