/* The call graph and its index. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "compat/gprof/table.h"

enum { INDEX_COLUMNS = 3, INDEX_NUMBER_WIDTH = 5, LABEL_SIZE = 16 };

static const char explanation[] =
    "\n"
    "Each block is about the function whose line starts with a number. Its callers are above that line, and the\n"
    "functions that it calls are below. A number in round brackets is that of a block which is not printed.\n"
    "\n"
    "On the function's own line:\n"
    "  % time     its share of the total, with all that it called\n"
    "  self       what was spent in its own code\n"
    "  children   what was spent in the functions that it called\n"
    "  called     calls from other functions, and after a + those from itself\n"
    "\n"
    "On the line of a caller or callee, self and children are the part of the callee's figures that is due to these\n"
    "calls, and N/M means N of the callee's M calls. <spontaneous> stands for a caller that is not known.\n"
    "\n"
    "Functions that call one another in a ring are a cycle. It has a block of its own, with calls from outside, and\n"
    "after a + those between members. Calls within a cycle have a count and no time.\n"
    "\n";

struct listing {
    const struct gprof_table *table;
    uint32_t *numbers; /* by symbol */
    FILE *stream;
};

static double counted_time(const struct symbol *symbol) {
    return symbol->counted_self + symbol->counted_children;
}

static int compare_blocks(const struct gprof_table *table, uint32_t left, uint32_t right) {
    const struct symbol *first = &table->symbols.items[left], *second = &table->symbols.items[right];
    int order = COMPARE(counted_time(second), counted_time(first));
    if (order || first->members.count || second->members.count)
        return order ?: COMPARE(!first->members.count, !second->members.count);
    return COMPARE(*first->name == '_', *second->name == '_') ?: COMPARE(second->calls, first->calls)
                                                              ?: strcmp(first->name, second->name);
}

static int compare_members(const struct gprof_table *table, uint32_t left, uint32_t right) {
    const struct symbol *first = &table->symbols.items[left], *second = &table->symbols.items[right];
    return COMPARE(counted_time(second), counted_time(first))
               ?: COMPARE(second->calls + second->self_calls, first->calls + first->self_calls);
}

static int compare_names(const struct gprof_table *table, uint32_t left, uint32_t right) {
    return strcmp(table->symbols.items[left].name, table->symbols.items[right].name);
}

enum reach { TO_ITSELF, WITHIN_CYCLE, OUTWARD };

static enum reach reach_of(const struct gprof_table *table, const struct arc *arc) {
    if (arc->caller == arc->callee)
        return TO_ITSELF;
    return table->symbols.items[arc->caller].cycle == table->symbols.items[arc->callee].cycle ? WITHIN_CYCLE : OUTWARD;
}

/* The heaviest arcs are nearest to the function's own line. */
static int lightest_first(const struct gprof_table *table, uint32_t left, uint32_t right) {
    const struct arc *first = &table->arcs.items[left], *second = &table->arcs.items[right];
    return COMPARE(reach_of(table, first), reach_of(table, second))
               ?: COMPARE(first->self + first->children, second->self + second->children)
               ?: COMPARE(first->count, second->count);
}

static int heaviest_first(const struct gprof_table *table, uint32_t left, uint32_t right) {
    return -lightest_first(table, left, right);
}

static const char *label(const struct listing *listing, uint32_t symbol, bool is_printed, char text[LABEL_SIZE]) {
    snprintf(text, LABEL_SIZE, is_printed ? "[%u]" : "(%u)", listing->numbers[symbol]);
    return text;
}

static void end_with_name(const struct listing *listing, uint32_t index) {
    const struct symbol *symbol = &listing->table->symbols.items[index];
    gprof_print_name(listing->table, symbol, listing->stream);
    if (symbol->cycle_number)
        fprintf(listing->stream, " <cycle %u>", symbol->cycle_number);
    fprintf(listing->stream, " %s\n", label(listing, index, symbol->is_printed, (char[LABEL_SIZE]){0}));
}

static void print_times(const struct listing *listing, double self, double children) {
    fprintf(listing->stream, " %7.2f %7.2f", self / listing->table->rate, children / listing->table->rate);
}

static void print_calls(const struct listing *listing, const struct symbol *symbol) {
    if (symbol->self_calls)
        fprintf(listing->stream, " %7" PRIu64 "+%-7" PRIu64, symbol->calls, symbol->self_calls);
    else
        fprintf(listing->stream, " %7" PRIu64 "%8s", symbol->calls, "");
}

static void print_arcs(const struct listing *listing, const index_list *arcs, bool are_callers) {
    const struct gprof_table *table = listing->table;
    CLEANUP_ARRAY index_list sorted = {0};
    array_for_each (index, arcs)
        array_push(&sorted, *index);
    gprof_sort(table, &sorted, are_callers ? lightest_first : heaviest_first);
    array_for_each (index, &sorted) {
        const struct arc *arc = &table->arcs.items[*index];
        if (reach_of(table, arc) == OUTWARD) {
            fprintf(listing->stream, "%12s", "");
            print_times(listing, arc->self, arc->children);
            fprintf(listing->stream, " %7" PRIu64 "/%-7" PRIu64 "     ", arc->count,
                    table->symbols.items[table->symbols.items[arc->callee].cycle].calls);
        } else {
            fprintf(listing->stream, "%28s %7" PRIu64 "%13s", "", arc->count, "");
        }
        end_with_name(listing, are_callers ? arc->caller : arc->callee);
    }
}

static void start_own_line(const struct listing *listing, uint32_t index) {
    const struct symbol *symbol = &listing->table->symbols.items[index];
    fprintf(listing->stream, "%-6s %5.1f", label(listing, index, true, (char[LABEL_SIZE]){0}),
            100 * counted_time(symbol) / (listing->table->graph_total > 0 ? listing->table->graph_total : 1));
    print_times(listing, symbol->counted_self, symbol->counted_children);
}

static void print_cycle(const struct listing *listing, uint32_t index) {
    struct symbol *cycle = &listing->table->symbols.items[index];
    start_own_line(listing, index);
    print_calls(listing, cycle);
    fprintf(listing->stream, " <cycle %u as a whole> [%u]\n", cycle->cycle_number, listing->numbers[index]);
    gprof_sort(listing->table, &cycle->members, compare_members);
    array_for_each (member, &cycle->members) {
        const struct symbol *symbol = &listing->table->symbols.items[*member];
        fprintf(listing->stream, "%12s", "");
        print_times(listing, symbol->counted_self, symbol->counted_children);
        print_calls(listing, symbol);
        fputs("     ", listing->stream);
        end_with_name(listing, *member);
    }
}

static void print_function(const struct listing *listing, uint32_t index) {
    const struct symbol *symbol = &listing->table->symbols.items[index];
    if (!symbol->callers.count)
        fprintf(listing->stream, "%49s<spontaneous>\n", "");
    print_arcs(listing, &symbol->callers, true);
    start_own_line(listing, index);
    if (symbol->calls || symbol->self_calls)
        print_calls(listing, symbol);
    else
        fprintf(listing->stream, "%16s", "");
    fputc(' ', listing->stream);
    end_with_name(listing, index);
    print_arcs(listing, &symbol->callees, false);
}

static bool has_block(const struct gprof_options *options, const struct symbol *symbol) {
    if (!symbol->is_printed || (options->by_line && !symbol->is_function))
        return false;
    return options->unused_too || symbol->calls || symbol->self_calls || counted_time(symbol) != 0;
}

/* Returns the column that GNU gprof takes itself to be in, which leaves out the two spaces around the number. */
static int print_index_entry(const struct listing *listing, uint32_t index, int column, int start) {
    const struct gprof_table *table = listing->table;
    const struct symbol *symbol = &table->symbols.items[index];
    char text[LABEL_SIZE];
    column += (int)strlen(label(listing, index, symbol->is_printed, text));
    for (; column < start + INDEX_NUMBER_WIDTH; column++)
        fputc(' ', listing->stream);
    fprintf(listing->stream, " %s ", text);
    if (symbol->members.count)
        return column + fprintf(listing->stream, "<cycle %u>", symbol->cycle_number);
    column += gprof_print_name(table, symbol, listing->stream);
    if (!symbol->is_static || !symbol->file || table->options->by_line)
        return column;
    CLEANUP_FREE char *file = text_printable(gprof_file_name(table, symbol->file, table->options->full_paths));
    return column + fprintf(listing->stream, " (%s)", file);
}

static void print_index(const struct listing *listing) {
    const struct gprof_table *table = listing->table;
    CLEANUP_ARRAY index_list entries = {0};
    uint32_t next = 0;
    for (; next < table->symbols.count && !table->symbols.items[next].members.count; next++)
        if (table->options->unused_too || table->symbols.items[next].calls || table->symbols.items[next].self != 0)
            array_push(&entries, next);
    gprof_sort(table, &entries, compare_names);
    while (next < table->symbols.count)
        array_push(&entries, next++);
    fputs("\f\nIndex by function name\n\n", listing->stream);
    size_t rows = (entries.count + INDEX_COLUMNS - 1) / INDEX_COLUMNS;
    int column_width = (table->options->width - 1) / INDEX_COLUMNS;
    for (size_t row = 0; row < rows; row++) {
        int column = 0;
        for (size_t i = row; i < entries.count; i += rows)
            column = print_index_entry(listing, entries.items[i], column, (int)(i / rows) * column_width);
        fputc('\n', listing->stream);
    }
}

static void print_heading(const struct gprof_table *table, FILE *stream) {
    fputs(table->options->brief ? "\t\t\tCall graph\n\n" : "\t\t     Call graph (explanation follows)\n\n", stream);
    fprintf(stream, "\ngranularity: each sample hit covers %ld byte(s)", table->bytes_per_sample);
    if (table->graph_total > 0)
        fprintf(stream, " for %.2f%% of %.2f %s\n\n", 100 / table->graph_total, table->graph_total / table->rate,
                table->unit);
    else
        fputs(" no time propagated\n\n", stream);
    fputs("index % time    self  children    called     name\n", stream);
}

void gprof_print_graph(struct gprof_table *table, FILE *stream) {
    CLEANUP_ARRAY index_list blocks = {0};
    for (uint32_t i = 0; i < table->symbols.count; i++)
        array_push(&blocks, i);
    gprof_sort(table, &blocks, compare_blocks);
    CLEANUP_FREE uint32_t *numbers = must_calloc(blocks.count + 1, sizeof *numbers);
    for (uint32_t i = 0; i < blocks.count; i++)
        numbers[blocks.items[i]] = i + 1;
    struct listing listing = {table, numbers, stream};
    print_heading(table, stream);
    array_for_each (block, &blocks) {
        const struct symbol *symbol = &table->symbols.items[*block];
        if (!has_block(table->options, symbol))
            continue;
        (symbol->members.count ? print_cycle : print_function)(&listing, *block);
        fputs("-----------------------------------------------\n", stream);
    }
    if (!table->options->brief)
        fprintf(stream, "%s%s\n", explanation,
                table->is_measured
                    ? "Each caller's share was measured."
                    : "Callers' shares are estimates: they take all calls of a function to cost the same.");
    print_index(&listing);
}
