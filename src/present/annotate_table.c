#include "present/annotate_table.h"

#include <math.h>

#include "base/memory.h"
#include "base/text.h"
#include "present/numbers.h"
#include "present/shorten.h"
#include "present/views.h"

enum { HOT_PERCENT = 5, USUAL_MARGIN = 64, NARROWEST_NAME = 44 };

void annotate_table_init(struct annotate_table *table, const struct annotate_text *text, const char *place_title,
                         const char *text_title) {
    char *title = cost_title(text->report, "Self");
    *table = (struct annotate_table){
        .text = text,
        .cost_title = title,
        .columns = {[CELL_COST] = {title, .drop_order = 1},
                    [CELL_PERCENT] = {.title = "%"},
                    [CELL_RUNS] = {.title = "Runs"},
                    [CELL_PLACE] = {place_title, .style = STYLE_DIM},
                    [CELL_JUMPS] = {"", .left_aligned = true, .style = STYLE_BAR},
                    [CELL_TEXT] = {text_title, .left_aligned = true, .flexible = true}},
        .table = {.columns = table->columns, .column_count = ANNOTATE_CELLS},
    };
}

void annotate_table_deinit(struct annotate_table *table) {
    text_table_deinit(&table->table);
    free(table->cost_title);
}

void annotate_table_print(const struct annotate_table *table) {
    struct terminal terminal = *table->text->terminal;
    terminal.whole_names = true;
    text_table_print(&table->table, &terminal);
}

char *annotate_fit_name(const struct annotate_text *text, const char *name) {
    size_t width = text->terminal->width;
    CLEANUP_FREE char *printable = text_printable(name);
    if (!width || text->terminal->whole_names)
        return TAKE(printable);
    return shorten_name(printable, width > USUAL_MARGIN + NARROWEST_NAME ? width - USUAL_MARGIN : NARROWEST_NAME);
}

struct text_row annotate_cost_row(const struct annotate_text *text, int64_t self, int64_t executions) {
    const struct ledger *ledger = text->ledger;
    struct text_row row = {0};
    if (self) {
        row.cells[CELL_COST] = format_cost(ledger->profile, ledger->event, self);
        row.cells[CELL_PERCENT] = format_percent(self, ledger->total);
        row.style = cost_size(self) >= ledger->total / (100 / HOT_PERCENT) ? STYLE_BOLD : STYLE_PLAIN;
    }
    if (executions != ABSENT)
        row.cells[CELL_RUNS] = executions ? format_count(executions) : must_strdup(text->is_filtered ? "0" : "never");
    return row;
}

char *annotate_function_name(const struct annotate_text *text, function_id function) {
    CLEANUP_FREE char *name = annotate_fit_name(text, function_name(text->ledger->profile, function));
    return must_asprintf("%s%s", name, label_qualifier(&text->report->labels, function));
}

struct text_row annotate_call_row(const struct annotate_text *text, const struct call_row *call, size_t indent) {
    const struct ledger *ledger = text->ledger;
    CLEANUP_FREE char *cost = format_cost(ledger->profile, ledger->event, call->cost);
    CLEANUP_FREE char *percent = format_percent(call->cost, ledger->total);
    CLEANUP_FREE char *calls = format_count(call->calls);
    CLEANUP_FREE char *name = annotate_function_name(text, call->callee);
    struct text_row row = {.indent = indent, .style = STYLE_BAR};
    row.cells[CELL_COST] = must_asprintf("(%s)", cost);
    row.cells[CELL_PERCENT] = must_asprintf("(%s)", percent);
    row.cells[CELL_RUNS] = call->calls == ABSENT ? NULL : must_asprintf("(%s)", calls);
    row.cells[CELL_TEXT] = must_asprintf("=> %s%s", call->is_inlined ? "inlined " : "", name);
    return row;
}

struct text_row annotate_jump_row(const struct jump_row *jump, const char *target, size_t indent) {
    CLEANUP_FREE char *executed = format_count(jump->executed);
    CLEANUP_FREE char *taken = format_count(jump->taken);
    CLEANUP_FREE char *share = format_percent(jump->taken, jump->executed);
    const char *ending = plural(jump->executed);
    struct text_row row = {.indent = indent, .style = STYLE_DIM};
    row.cells[CELL_TEXT] =
        jump->conditional ? must_asprintf("-> %s, taken %s of %s time%s (%s)", target, taken, executed, ending, share)
                          : must_asprintf("-> %s, %s time%s", target, executed, ending);
    return row;
}

void annotate_heading(const struct annotate_text *text, const char *name, int64_t self) {
    const struct ledger *ledger = text->ledger;
    CLEANUP_FREE char *cost = format_cost(ledger->profile, ledger->event, self);
    CLEANUP_FREE char *percent = format_percent(self, ledger->total);
    terminal_line(text->terminal, STYLE_BOLD, "== ", "%s: %s %s, %s", name, cost,
                  profile_text(ledger->profile, ledger->profile->events.items[ledger->event].name), percent);
}

int64_t annotate_least_cost(const struct annotate_text *text, int64_t whole) {
    double least = ceil((double)whole * text->threshold / 100);
    return least < (double)whole ? (int64_t)least : whole;
}
