/* Gives a gmon.out's samples and calls to symbols, with the same roundings as GNU gprof, and writes gmon.sum. */
#include "base/memory.h"
#include "base/text.h"
#include "compat/gprof/symbols.h"

struct reading {
    struct gprof_table *table;
    symbol_list passed_over;
    ARRAY(const struct symbol *) hidden; /* those of them that have time or calls */
};

/* How many start at or before the address. */
static size_t count_up_to(const struct symbol *symbols, size_t count, uint64_t address) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (symbols[middle].address <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The last symbol only ends the one before it. */
static uint32_t symbol_at(const struct gprof_table *table, uint64_t address) {
    size_t count = count_up_to(table->symbols.items, table->symbols.count, address);
    return count == 0 || count == table->symbols.count ? NO_SYMBOL : count - 1;
}

static void notice_if_hidden(struct reading *reading, uint64_t address, uint32_t charged) {
    size_t count = count_up_to(reading->passed_over.items, reading->passed_over.count, address);
    struct symbol *real = count ? &reading->passed_over.items[count - 1] : NULL;
    if (real && real->address > reading->table->symbols.items[charged].address && !real->calls++)
        array_push(&reading->hidden, real);
}

/* Bins are not whole steps wide but their edges are, so what symbols get differs a little from the total. */
static void add_bin(struct reading *reading, const struct gmon_histogram *histogram, size_t bin, const bool *taken) {
    struct gprof_table *table = reading->table;
    uint64_t start = gmon_bin_start(histogram, bin), end = gmon_bin_start(histogram, bin + 1);
    double samples = (double)histogram->bins.items[bin];
    table->total += samples;
    size_t before = count_up_to(table->symbols.items, table->symbols.count, start * GMON_STEP);
    for (size_t i = before ? before - 1 : 0; i + 1 < table->symbols.count; i++) {
        uint64_t low = table->symbols.items[i].address / GMON_STEP;
        uint64_t high = table->symbols.items[i + 1].address / GMON_STEP;
        if (low >= end)
            break;
        low = low > start ? low : start;
        high = high < end ? high : end;
        if (low >= high)
            continue;
        double share = (double)(high - low) * samples / gmon_steps_per_bin(histogram);
        notice_if_hidden(reading, low * GMON_STEP, i);
        if (taken[i])
            table->symbols.items[i].self += share;
        else
            table->total -= share;
    }
}

static void add_arc(struct reading *reading, const struct gmon_arc *arc) {
    struct gprof_table *table = reading->table;
    uint32_t caller = symbol_at(table, arc->from), callee = symbol_at(table, arc->to);
    while (callee != NO_SYMBOL && !table->symbols.items[callee].is_function)
        callee = callee ? callee - 1 : NO_SYMBOL;
    if (caller == NO_SYMBOL || callee == NO_SYMBOL)
        return;
    notice_if_hidden(reading, arc->to, callee);
    gprof_add_arc(table, (struct arc){.caller = caller, .callee = callee, .count = arc->count});
}

static void add_notes(const struct reading *reading, const struct gmon *gmon) {
    struct gprof_table *table = reading->table;
    array_for_each (warning, &gmon->warnings)
        array_push(&table->notes, must_strdup(*warning));
    char *no_time = gmon_explain_no_time(gmon);
    if (no_time)
        array_push(&table->notes, no_time);
    if (reading->hidden.count)
        array_push(&table->notes,
                   must_asprintf("as in GNU gprof, the figures of %zu compiler-made function%s, such as %s, are under "
                                 "the name of the function before; 'tacho report' shows them apart",
                                 reading->hidden.count, plural(reading->hidden.count), reading->hidden.items[0]->name));
}

static void reading_deinit(struct reading *reading) {
    array_deinit(&reading->passed_over);
    array_deinit(&reading->hidden);
}

struct error *gprof_table_from_gmon(struct gprof_table *table, struct gmon *gmon) {
    CLEANUP(reading_deinit) struct reading reading = {.table = table};
    TRY(gprof_read_symbols(table, gmon->executable, &reading.passed_over));
    CLEANUP_FREE bool *taken = gprof_select_alone(table, &table->options->flat);
    table->rate = gmon->rate ?: 1;
    array_for_each (histogram, &gmon->histograms) {
        table->bytes_per_sample = (long)gmon_steps_per_bin(histogram) * GMON_STEP;
        for (size_t bin = 0; bin < histogram->bins.count; bin++)
            if (histogram->bins.items[bin])
                add_bin(&reading, histogram, bin, taken);
    }
    array_for_each (arc, &gmon->arcs)
        add_arc(&reading, arc);
    add_notes(&reading, gmon);
    return NULL;
}

void gprof_write_sum(const struct gprof_table *table, const struct gmon *gmon, FILE *stream) {
    CLEANUP_ARRAY ARRAY(struct gmon_arc) arcs = {0};
    array_for_each (caller, &table->symbols) {
        for (size_t i = caller->callees.count; i--;) {
            const struct arc *arc = &table->arcs.items[caller->callees.items[i]];
            array_push(&arcs,
                       (struct gmon_arc){caller->address, table->symbols.items[arc->callee].address, arc->count});
        }
    }
    gmon_write(gmon, arcs.items, arcs.count, stream);
}
