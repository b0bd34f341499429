/* Each function that matters as machine code, under its source lines and beside its jumps. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "present/annotate_table.h"
#include "present/views.h"

enum { CODE_INDENT = 2, CALL_INDENT = 4, LANE_WIDTH = 2, GUTTER_SIZE = LANE_WIDTH * LISTING_MAX_LANES + 2 };

/* The drawing beside an instruction, and beside the rows that follow it. */
struct gutter {
    char at[GUTTER_SIZE];
    char below[GUTTER_SIZE];
};

struct printer {
    const struct annotate_text *text;
    struct annotate_table table;
    const struct listing *listing;
    function_id function;
    object_id object;
    struct gutter *gutters; /* by instruction */
    struct location last_place;
    ARRAY(const struct source *) doubtful;
};

static void draw_end(char *gutter, size_t column, size_t tip, char corner, bool is_target) {
    for (size_t i = column + 1; i <= tip; i++)
        if (gutter[i] == ' ')
            gutter[i] = '-';
    gutter[column] = corner;
    if (is_target)
        gutter[tip] = '>';
}

/* The caller frees the result. */
static struct gutter *draw_jumps(const struct listing *listing) {
    size_t width = listing->lanes ? LANE_WIDTH * listing->lanes + 1 : 0;
    struct gutter *gutters = must_calloc(listing->instructions.count, sizeof *gutters);
    for (size_t i = 0; i < listing->instructions.count; i++) {
        memset(gutters[i].at, ' ', width);
        memset(gutters[i].below, ' ', width);
    }
    array_for_each (jump, &listing->jumps) {
        if (!jump->lane) {
            gutters[jump->to].at[width - 1] = '>';
            continue;
        }
        size_t column = LANE_WIDTH * (listing->lanes - jump->lane);
        size_t top = listed_jump_top(jump);
        size_t bottom = listed_jump_bottom(jump);
        for (size_t i = top; i < bottom; i++)
            gutters[i].at[column] = gutters[i].below[column] = '|';
        draw_end(gutters[top].at, column, width - 1, ',', top == jump->to);
        draw_end(gutters[bottom].at, column, width - 1, '`', bottom == jump->to);
    }
    return gutters;
}

/* A row that goes between an instruction and the one before it. */
static void add_row_above(struct printer *printer, size_t index, struct text_row row) {
    row.cells[CELL_JUMPS] = must_strdup(index ? printer->gutters[index - 1].below : "");
    text_table_add(&printer->table.table, row);
}

static void note_doubt(struct printer *printer, const struct source *source) {
    array_for_each (known, &printer->doubtful)
        if (*known == source)
            return;
    if (source->problem)
        array_push(&printer->doubtful, source);
}

static void add_source_row(struct printer *printer, size_t index) {
    struct found_binary *found = printer->listing->binary;
    struct location place = found_binary_locate(found, printer->listing->instructions.items[index].address);
    if (!place.file || !place.line ||
        (place.file == printer->last_place.file && place.line == printer->last_place.line))
        return;
    printer->last_place = place;
    const struct source *source =
        sources_get(printer->text->sources, profile_text(found->names, place.file), printer->object);
    note_doubt(printer, source);
    CLEANUP_FREE char *where = short_place(found->names, place.file, place.line, 0, 0);
    CLEANUP_FREE char *code = source_line_printable(source, place.line);
    char *cell = must_asprintf("%s%s%s", where, *code ? "  " : "", code + strspn(code, " "));
    add_row_above(printer, index, (struct text_row){.cells[CELL_TEXT] = cell, .style = STYLE_DIM});
}

/* A direct jump that always goes says no more than its runs. */
static void add_jumps(struct printer *printer, size_t index) {
    const struct listed_instruction *instruction = &printer->listing->instructions.items[index];
    size_t count;
    const struct jump_row *jumps =
        jump_rows_from(printer->text->jumps, (struct jump_end){printer->function, instruction->address}, &count);
    for (size_t i = 0; i < count; i++) {
        CLEANUP_FREE char *target = must_asprintf("%" PRIx64, jumps[i].target.position);
        if (jumps[i].conditional || jumps[i].target.position != instruction->decoded.target)
            add_row_above(printer, index + 1, annotate_jump_row(&jumps[i], target, CALL_INDENT));
    }
}

static void add_instruction(struct printer *printer, size_t index) {
    const struct listed_instruction *instruction = &printer->listing->instructions.items[index];
    CLEANUP_FREE char *name = listing_target_name(printer->listing, instruction);
    CLEANUP_FREE char *target = name ? annotate_fit_name(printer->text, name) : NULL;
    CLEANUP_FREE char *code =
        instruction_text(binary_file(printer->listing->binary->binary), instruction->address, printer->text->syntax);
    struct text_row row = annotate_cost_row(printer->text, instruction->self, instruction->executions);
    row.cells[CELL_PLACE] = must_asprintf("%" PRIx64, instruction->address);
    row.cells[CELL_JUMPS] = must_strdup(printer->gutters[index].at);
    row.cells[CELL_TEXT] = target ? must_asprintf("%s <%s>", code, target) : TAKE(code);
    row.indent = CODE_INDENT;
    text_table_add(&printer->table.table, row);
    array_for_each (call, &instruction->calls)
        add_row_above(printer, index + 1, annotate_call_row(printer->text, call, CALL_INDENT));
    add_jumps(printer, index);
}

static bool has_cost(const struct listed_instruction *instruction) {
    return instruction->self || instruction->calls.count;
}

/* How many instructions from `index` on are further than the context from any cost. */
static size_t count_far_from_costs(const struct printer *printer, size_t index, size_t since_cost) {
    const struct listing *listing = printer->listing;
    size_t context = printer->text->context;
    if (context == WHOLE_CONTEXT || (index && since_cost != context))
        return 0;
    size_t next = index;
    while (next < listing->instructions.count && !has_cost(&listing->instructions.items[next]))
        next++;
    size_t kept = next < listing->instructions.count ? context : 0;
    return next - index > kept + 1 ? next - index - kept : 0;
}

static void add_instructions(struct printer *printer) {
    const struct listed_instruction *items = printer->listing->instructions.items;
    size_t since_cost = printer->text->context;
    for (size_t i = 0; i < printer->listing->instructions.count;) {
        size_t skipped = count_far_from_costs(printer, i, since_cost);
        if (skipped || (i && items[i - 1].address + items[i - 1].decoded.length != items[i].address)) {
            struct text_row row = {.cells[CELL_PLACE] = must_strdup("..."), .style = STYLE_DIM};
            row.cells[CELL_TEXT] = skipped ? must_asprintf("%zu instructions with no cost", skipped) : NULL;
            add_row_above(printer, i, row);
            printer->last_place = (struct location){0};
        }
        i += skipped;
        if (i == printer->listing->instructions.count)
            break;
        add_source_row(printer, i);
        add_instruction(printer, i);
        since_cost = has_cost(&items[i]) ? 0 : since_cost + 1;
        i++;
    }
}

static void print_listing(const struct annotate_text *text, struct listing *listing, function_id function) {
    object_id object = text->ledger->profile->functions.items[function].object;
    listing_lay_out_jumps(listing);
    CLEANUP_FREE struct gutter *gutters = draw_jumps(listing);
    struct printer printer = {
        .text = text, .listing = listing, .function = function, .object = object, .gutters = gutters};
    annotate_table_init(&printer.table, text, "Address", "");
    add_instructions(&printer);
    CLEANUP(text_list_deinit) text_list doubts = {0};
    listing_add_doubts(listing, &doubts);
    array_for_each (doubt, &doubts)
        terminal_line(text->terminal, STYLE_WARNING, "Warning: ", "%s", *doubt);
    array_for_each (source, &printer.doubtful)
        terminal_line(text->terminal, STYLE_WARNING, (*source)->path ? "Warning: " : "No source: ", "%s",
                      (*source)->problem);
    annotate_table_print(&printer.table);
    annotate_table_deinit(&printer.table);
    array_deinit(&printer.doubtful);
}

static bool print_function(const struct annotate_text *text, function_id function) {
    const struct profile *profile = text->ledger->profile;
    object_id object = profile->functions.items[function].object;
    const char *path = profile_text(profile, profile->objects.items[object].path);
    CLEANUP_FREE char *name = annotate_function_name(text, function);
    CLEANUP_FREE char *title = must_asprintf("%s%s%s", name, *path ? " in " : "", path);
    annotate_heading(text, title, text->ledger->functions.items[function].self);
    CLEANUP_LISTING struct listing listing;
    CLEANUP_ERROR struct error *error = listing_init(&listing, text->ledger, text->binaries, function);
    if (error)
        terminal_line(text->terminal, STYLE_WARNING, "No machine code: ", "%s", error->message);
    else
        print_listing(text, &listing, function);
    fputc('\n', text->terminal->stream);
    return !error;
}

struct ranked_function {
    function_id id;
    int64_t chosen_cost;
};

static int compare_functions(const void *left_function, const void *right_function) {
    const struct ranked_function *left = left_function;
    const struct ranked_function *right = right_function;
    return COMPARE(right->chosen_cost, left->chosen_cost) ?: COMPARE(left->id, right->id);
}

struct error *print_annotated_code(const struct annotate_text *text) {
    if (!print_header(text->report, text->terminal))
        return NULL;
    CLEANUP_ARRAY ARRAY(struct ranked_function) ranking = {0};
    array_for_each (entry, &text->ledger->entries) {
        if (!entry->is_chosen)
            continue;
        if (!ranking.count || ranking.items[ranking.count - 1].id != entry->place.function)
            array_push(&ranking, (struct ranked_function){.id = entry->place.function});
        ranking.items[ranking.count - 1].chosen_cost += entry->callee == NO_CALLEE ? cost_size(entry->cost) : 0;
    }
    array_sort(&ranking, compare_functions);
    int64_t least = annotate_least_cost(text, text->ledger->total);
    size_t shown = 0;
    bool has_code = false;
    for (; shown < ranking.count && !ferror(text->terminal->stream); shown++) {
        if (shown && ranking.items[shown].chosen_cost < least)
            break;
        has_code |= print_function(text, ranking.items[shown].id);
    }
    if (shown < ranking.count)
        fprintf(text->terminal->stream, "%zu more function%s: --function NAME shows one, and --threshold 0 all.\n",
                ranking.count - shown, plural(ranking.count - shown));
    return has_code || !shown ? NULL : error_create("no machine code could be shown");
}
