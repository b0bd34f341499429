#include "present/diff_view.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "present/numbers.h"
#include "present/table.h"

enum { MARKDOWN_NAME_WIDTH = 120 };

static void gather_warnings(struct comparison *comparison) {
    struct report *new = &comparison->reports[NEW];
    __typeof__(new->warnings) all = {0};
    array_for_each (warning, &comparison->diff.warnings)
        array_push(&all, must_strdup(*warning));
    for (enum side side = OLD; side < SIDES; side++) {
        array_for_each (warning, &comparison->reports[side].warnings) {
            array_push(&all, must_asprintf("%s: %s", comparison->paths[side], *warning));
            free(*warning);
        }
        array_deinit(&comparison->reports[side].warnings);
    }
    bool has_stacks = new->profile->sample_costs.by_event[new->event].count > 0;
    if (has_stacks && !diff_is_sampled(&comparison->diff))
        array_push(&all, must_strdup("this event has no known margin, so changes within noise are not marked"));
    new->warnings = all;
}

struct error *comparison_init(struct comparison *comparison) {
    for (enum side side = OLD; side < SIDES; side++)
        report_init(&comparison->reports[side], comparison->diff.profiles[side], comparison->diff.events[side]);
    TRY(diff_compute(&comparison->diff));
    gather_warnings(comparison);
    return NULL;
}

void comparison_deinit(struct comparison *comparison) {
    diff_deinit(&comparison->diff);
    report_deinit(&comparison->reports[OLD]);
    report_deinit(&comparison->reports[NEW]);
}

char *format_growth(int64_t old, int64_t new) {
    return old ? must_asprintf("%+.2f%%", 100 * (double)(new - old) / fabs((double)old)) : must_strdup("-");
}

static char *cost_text(const struct diff *diff, int64_t cost) {
    return format_cost(diff->profiles[diff->finer], diff->events[diff->finer], cost);
}

static char *signed_text(char *text, int64_t change) {
    CLEANUP_FREE char *plain = text;
    return must_asprintf("%s%s", change > 0 ? "+" : "", plain);
}

static int64_t calls_change(const struct diff_row *row) {
    int64_t old = row->sides[OLD].present ? row->sides[OLD].calls : 0;
    int64_t new = row->sides[NEW].present ? row->sides[NEW].calls : 0;
    return old == ABSENT || new == ABSENT ? 0 : new - old;
}

static bool is_listed(const struct diff *diff, const struct diff_row *row) {
    return diff_change(row, diff->order) || calls_change(row) ||
           (!diff_is_sampled(diff) && row->sides[OLD].present != row->sides[NEW].present);
}

enum { CHANGE, GROWTH, MARGIN, OLD_COST, NEW_COST, CALLS, NOTE, FUNCTION, SOURCE, COLUMNS };

static const struct text_column columns[COLUMNS] = {
    [CHANGE] = {.title = "Change"},
    [GROWTH] = {.title = "%"},
    [MARGIN] = {.title = "Margin", .drop_order = 3, .style = STYLE_DIM},
    [OLD_COST] = {.title = "Old", .drop_order = 4},
    [NEW_COST] = {.title = "New", .drop_order = 5},
    [CALLS] = {.title = "Calls", .drop_order = 2},
    [NOTE] = {.title = "Note", .left_aligned = true},
    [FUNCTION] = {.title = "Function", .left_aligned = true, .flexible = true},
    [SOURCE] = {.title = "Source", .left_aligned = true, .drop_order = 1, .style = STYLE_DIM},
};

static struct text_row text_row_of(const struct comparison *comparison, const struct diff_row *row) {
    const struct diff *diff = &comparison->diff;
    const struct diff_figures *old = &row->sides[OLD], *new = &row->sides[NEW];
    int64_t old_cost = old->costs[diff->order], new_cost = new->costs[diff->order];
    enum side side = new->present ? NEW : OLD;
    const struct function *function = &diff->profiles[side]->functions.items[row->sides[side].function];
    struct text_row text = {0};
    text.cells[CHANGE] = signed_text(cost_text(diff, new_cost - old_cost), new_cost - old_cost);
    text.cells[GROWTH] = format_growth(old_cost, new_cost);
    text.cells[OLD_COST] = cost_text(diff, old->present ? old_cost : ABSENT);
    text.cells[NEW_COST] = cost_text(diff, new->present ? new_cost : ABSENT);
    text.cells[FUNCTION] = must_strdup(row->name);
    text.cells[SOURCE] = short_place(diff->profiles[side], function->file, function->line, function->object, 0);
    if (row->sides[side].functions == 1)
        text.suffix = must_strdup(label_qualifier(&comparison->reports[side].labels, row->sides[side].function));
    if (calls_change(row))
        text.cells[CALLS] = signed_text(format_count(calls_change(row)), calls_change(row));
    if (old->present != new->present)
        list_add(&text.cells[NOTE], "%s", new->present ? "new" : "vanished");
    if (diff_is_sampled(diff)) {
        CLEANUP_FREE char *margin = cost_text(diff, llround(diff_margin(diff, old_cost, new_cost)));
        text.cells[MARGIN] = must_asprintf("±%s", margin);
    }
    if (diff_is_noise(diff, old_cost, new_cost)) {
        list_add(&text.cells[NOTE], "noise");
        text.style = STYLE_DIM;
    }
    return text;
}

/* Returns how many rows there are to list, past the limit too. */
static size_t fill_table(const struct comparison *comparison, struct text_table *table) {
    *table = (struct text_table){.columns = columns, .column_count = COLUMNS};
    size_t listed = 0;
    array_for_each (row, &comparison->diff.rows)
        if (is_listed(&comparison->diff, row) && listed++ < comparison->limit)
            text_table_add(table, text_row_of(comparison, row));
    return listed;
}

static const char *event_name(const struct diff *diff) {
    return profile_text(diff->profiles[NEW], diff->profiles[NEW]->events.items[diff->events[NEW]].name);
}

static char *describe_change(const struct diff *diff) {
    int64_t old = diff->totals[OLD], new = diff->totals[NEW];
    CLEANUP_FREE char *old_text = cost_text(diff, old);
    CLEANUP_FREE char *new_text = cost_text(diff, new);
    CLEANUP_FREE char *change = signed_text(cost_text(diff, new - old), new - old);
    CLEANUP_FREE char *growth = format_growth(old, new);
    return must_asprintf("%s to %s: %s (%s)%s", old_text, new_text, change, growth,
                         diff_total_is_noise(diff) ? ", within noise" : "");
}

static char *describe_rows(const struct comparison *comparison, size_t listed) {
    const struct diff *diff = &comparison->diff;
    if (!listed)
        return must_asprintf("No function's %s cost changed.", diff->order == BY_SELF ? "self" : "inclusive");
    CLEANUP_FREE char *text =
        must_asprintf("%s cost changed in %zu of %zu function%s", diff->order == BY_SELF ? "Self" : "Inclusive", listed,
                      diff->rows.count, plural(diff->rows.count));
    if (listed > comparison->limit)
        list_add(&text, "of which %zu %s shown (-n 0 shows all)", comparison->limit,
                 comparison->limit == 1 ? "is" : "are");
    return must_asprintf("%s.%s", text, diff_is_sampled(diff) ? " Noise is a change within its 95% margin." : "");
}

void print_diff_text(const struct comparison *comparison, const struct terminal *terminal) {
    for (enum side side = OLD; side < SIDES; side++) {
        const struct profile *profile = comparison->diff.profiles[side];
        string_id command = profile->runs.items[profile->runs.count > 1].command;
        terminal_line(terminal, STYLE_BOLD, side == OLD ? "Old:     " : "New:     ", "%s%s%s", comparison->paths[side],
                      command ? ": " : "", profile_text(profile, command));
    }
    CLEANUP_FREE char *change = describe_change(&comparison->diff);
    terminal_line(terminal, STYLE_BOLD, "Total:   ", "%s %s", event_name(&comparison->diff), change);
    array_for_each (warning, &comparison->reports[NEW].warnings)
        terminal_line(terminal, STYLE_WARNING, "Warning: ", "%s", *warning);
    fputc('\n', terminal->stream);
    CLEANUP_TEXT_TABLE struct text_table table;
    size_t listed = fill_table(comparison, &table);
    if (listed) {
        text_table_print(&table, terminal);
        fputc('\n', terminal->stream);
    }
    CLEANUP_FREE char *summary = describe_rows(comparison, listed);
    terminal_line(terminal, STYLE_PLAIN, "", "%s", summary);
}

/* A code span, in which no markup, link or mention is read. Its fence is longer than any run of backticks in it. In a
 * table a bar needs a backslash even there, and some readers let that be escaped in turn. */
static void print_code(const char *bytes, size_t width, bool in_table, FILE *stream) {
    CLEANUP_FREE char *printable = text_printable(bytes);
    CLEANUP_FREE char *text = text_shorten(printable, width);
    size_t longest = 0;
    for (const char *at = text; *at; at++)
        longest = strspn(at, "`") > longest ? strspn(at, "`") : longest;
    CLEANUP_FREE char *fence = memset(must_calloc(longest + 2, 1), '`', longest + 1);
    const char *padding = longest ? " " : "";
    fprintf(stream, "%s%s", fence, padding);
    for (const char *at = text; *at; at++) {
        if (in_table && *at == '|')
            fputs(at > text && at[-1] == '\\' ? " \\" : "\\", stream);
        fputc(*at, stream);
    }
    fprintf(stream, "%s%s", padding, fence);
}

static void print_markdown_table(const struct text_table *table, FILE *stream) {
    bool used[COLUMNS] = {0};
    array_for_each (row, &table->rows)
        for (size_t column = 0; column < COLUMNS; column++)
            used[column] |= row->cells[column] && *row->cells[column];
    for (size_t column = 0; column < COLUMNS; column++)
        if (used[column])
            fprintf(stream, "| %s ", columns[column].title);
    fputs("|\n", stream);
    for (size_t column = 0; column < COLUMNS; column++)
        if (used[column])
            fputs(columns[column].left_aligned ? "|:---" : "|---:", stream);
    fputs("|\n", stream);
    array_for_each (row, &table->rows) {
        for (size_t column = 0; column < COLUMNS; column++) {
            const char *cell = row->cells[column] ?: "";
            if (!used[column])
                continue;
            fputs("| ", stream);
            if (column >= FUNCTION && *cell)
                print_code(cell, MARKDOWN_NAME_WIDTH, true, stream);
            else
                fputs(cell, stream);
            fputc(' ', stream);
        }
        fputs("|\n", stream);
    }
    fputc('\n', stream);
}

void print_diff_markdown(const struct comparison *comparison, FILE *stream) {
    enum { WARNING_WIDTH = 1000 };
    CLEANUP_FREE char *change = describe_change(&comparison->diff);
    fputs("**Total** ", stream);
    print_code(event_name(&comparison->diff), MARKDOWN_NAME_WIDTH, false, stream);
    fprintf(stream, " %s\n\n", change);
    array_for_each (warning, &comparison->reports[NEW].warnings) {
        fputs("**Warning:** ", stream);
        print_code(*warning, WARNING_WIDTH, false, stream);
        fputs("\n\n", stream);
    }
    CLEANUP_TEXT_TABLE struct text_table table;
    size_t listed = fill_table(comparison, &table);
    if (listed)
        print_markdown_table(&table, stream);
    CLEANUP_FREE char *summary = describe_rows(comparison, listed);
    fprintf(stream, "%s\n", summary);
}
