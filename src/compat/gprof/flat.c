/* The flat profile, and the list of execution counts. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "compat/gprof/table.h"

static const char explanation[] = "\n"
                                  "Each row is a function, the costliest first.\n"
                                  "\n"
                                  "  % time       its own share of the total\n"
                                  "  cumulative   the sum of the self column down to this row\n"
                                  "  self         what was spent in its own code\n"
                                  "  calls        how often other functions called it; blank if that is not known\n"
                                  "  self/call    self, divided by calls\n"
                                  "  total/call   the same, with what it called included\n";

static const struct prefix {
    const char *letter;
    double factor;
} prefixes[] = {{"T", 1e-12}, {"G", 1e-9}, {"M", 1e-6}, {"K", 1e-3}, {" ", 1},   {"m", 1e3},
                {"u", 1e6},   {"n", 1e9},  {"p", 1e12}, {"f", 1e15}, {"a", 1e18}};

/* The one that puts the dearest call between 1 and 1000. */
static const struct prefix *choose_prefix(const struct gprof_table *table) {
    double dearest = 0;
    array_for_each (symbol, &table->symbols)
        if (symbol->calls && !symbol->members.count &&
            (symbol->self + symbol->children) / (double)symbol->calls > dearest)
            dearest = (symbol->self + symbol->children) / (double)symbol->calls;
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++) {
        double scaled = prefixes[i].factor * (dearest / table->rate * table->unit_size);
        if (scaled >= 1 && scaled < 1000)
            return &prefixes[i];
    }
    return prefixes;
}

static int compare_rows(const struct gprof_table *table, uint32_t left, uint32_t right) {
    const struct symbol *first = &table->symbols.items[left], *second = &table->symbols.items[right];
    return COMPARE(second->self, first->self) ?: COMPARE(second->calls, first->calls) ?: strcmp(first->name, second->name);
}

static void print_heading(const struct gprof_table *table, const struct prefix *prefix, FILE *stream) {
    fprintf(stream, "Flat profile:\n\nEach sample counts as %g %s.\n", 1 / table->rate, table->unit);
    if (table->total <= 0)
        fputs(" no time accumulated\n\n", stream);
    CLEANUP_FREE char *per_call = must_asprintf("%s%.2s/call", prefix->letter, table->unit_symbol);
    fputs("  %   cumulative   self              self     total           \n", stream);
    fprintf(stream, " time %9.9s %9.9s    calls %8s %8s  name    \n", table->unit, table->unit, per_call, per_call);
}

void gprof_print_flat(struct gprof_table *table, FILE *stream) {
    CLEANUP_FREE bool *taken = gprof_select_alone(table, &table->options->flat);
    CLEANUP_ARRAY index_list rows = {0};
    for (uint32_t i = 0; i < table->symbols.count; i++)
        if (taken[i] &&
            (table->options->unused_too || table->symbols.items[i].self != 0 || table->symbols.items[i].calls))
            array_push(&rows, i);
    gprof_sort(table, &rows, compare_rows);
    const struct prefix *prefix = choose_prefix(table);
    print_heading(table, prefix, stream);
    double sum = 0, factor = prefix->factor * table->unit_size;
    array_for_each (row, &rows) {
        const struct symbol *symbol = &table->symbols.items[*row];
        sum += symbol->self;
        fprintf(stream, "%6.2f %9.2f %8.2f", table->total > 0 ? 100 * symbol->self / table->total : 0,
                sum / table->rate, symbol->self / table->rate);
        if (symbol->calls)
            fprintf(stream, " %8" PRIu64 " %8.2f %8.2f  ", symbol->calls,
                    factor * symbol->self / table->rate / (double)symbol->calls,
                    factor * (symbol->self + symbol->children) / table->rate / (double)symbol->calls);
        else
            fprintf(stream, "%29s", "");
        gprof_print_name(table, symbol, stream);
        fputc('\n', stream);
    }
    if (!table->options->brief)
        fputs(explanation, stream);
}

static int compare_places(const struct gprof_table *table, uint32_t left, uint32_t right) {
    const struct symbol *first = &table->symbols.items[left], *second = &table->symbols.items[right];
    return strcmp(gprof_file_name(table, first->file, true), gprof_file_name(table, second->file, true))
               ?: COMPARE(first->line, second->line);
}

void gprof_print_counts(struct gprof_table *table, FILE *stream) {
    CLEANUP_FREE bool *taken = gprof_select_alone(table, &table->options->counts);
    CLEANUP_ARRAY index_list rows = {0};
    for (uint32_t i = 0; i < table->symbols.count; i++)
        if (taken[i] && (table->options->unused_too || table->symbols.items[i].calls))
            array_push(&rows, i);
    gprof_sort(table, &rows, compare_places);
    array_for_each (row, &rows) {
        const struct symbol *symbol = &table->symbols.items[*row];
        CLEANUP_FREE char *file =
            text_printable(symbol->file ? gprof_file_name(table, symbol->file, true) : "<unknown>");
        fprintf(stream, "%s:%u: (%s:0x%" PRIx64 ") %" PRIu64 " executions\n", file, symbol->line,
                gprof_keep_printable(table, symbol->name), symbol->address, symbol->calls);
    }
}
