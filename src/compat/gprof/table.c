#include "compat/gprof/table.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

void gprof_table_init(struct gprof_table *table, const struct gprof_options *options) {
    *table = (struct gprof_table){.options = options, .unit = "seconds", .unit_symbol = "s", .unit_size = 1};
    interner_add(&table->files, "", 0);
}

void gprof_table_deinit(struct gprof_table *table) {
    array_for_each (symbol, &table->symbols) {
        array_deinit(&symbol->callers);
        array_deinit(&symbol->callees);
        array_deinit(&symbol->members);
    }
    text_list_deinit(&table->notes);
    array_deinit(&table->symbols);
    array_deinit(&table->arcs);
    map_deinit(&table->arcs_by_ends);
    interner_deinit(&table->names);
    interner_deinit(&table->files);
}

const char *gprof_keep(struct gprof_table *table, const char *text) {
    return interner_text(&table->names, interner_add(&table->names, text, strlen(text)));
}

const char *gprof_keep_printable(struct gprof_table *table, const char *text) {
    CLEANUP_FREE char *printable = text_printable(text);
    return gprof_keep(table, printable);
}

void gprof_place(struct gprof_table *table, struct symbol *symbol, const char *file, uint32_t line) {
    if (!*file || !line)
        return;
    symbol->file = interner_add(&table->files, file, strlen(file));
    symbol->line = line;
}

const char *gprof_file_name(const struct gprof_table *table, uint32_t file, bool full) {
    const char *path = interner_text(&table->files, file);
    return full ? path : basename(path);
}

static bool is_dropped(const struct gprof_table *table, const struct arc *arc) {
    array_for_each (pair, &table->options->dropped_arcs) {
        const char *slash = strchr(*pair, '/');
        CLEANUP_FREE char *from = must_strndup(*pair, slash - *pair);
        if (gprof_matches(table, from, &table->symbols.items[arc->caller]) &&
            gprof_matches(table, slash + 1, &table->symbols.items[arc->callee]))
            return true;
    }
    return false;
}

void gprof_add_arc(struct gprof_table *table, struct arc addend) {
    if (is_dropped(table, &addend))
        return;
    struct symbol *callee = &table->symbols.items[addend.callee];
    *(addend.caller == addend.callee ? &callee->self_calls : &callee->calls) += addend.count;
    uint32_t index =
        map_get_or_set(&table->arcs_by_ends, map_pair_key(addend.caller, addend.callee), table->arcs.count);
    if (index == table->arcs.count) {
        array_push(&table->arcs, addend);
        array_push(&callee->callers, index);
        array_push(&table->symbols.items[addend.caller].callees, index);
        return;
    }
    struct arc *arc = &table->arcs.items[index];
    arc->count += addend.count;
    arc->self += addend.self;
    arc->children += addend.children;
}

struct sorting {
    const struct gprof_table *table;
    const uint32_t *unsorted;
    int (*compare)(const struct gprof_table *table, uint32_t left, uint32_t right);
};

static int compare_positions(const void *left, const void *right, void *context) {
    const struct sorting *sorting = context;
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    return sorting->compare(sorting->table, sorting->unsorted[first], sorting->unsorted[second])
               ?: COMPARE(first, second);
}

void gprof_sort(const struct gprof_table *table, index_list *list,
                int (*compare)(const struct gprof_table *table, uint32_t left, uint32_t right)) {
    if (list->count < 2)
        return;
    CLEANUP_FREE uint32_t *unsorted = must_calloc(list->count, sizeof *unsorted);
    for (uint32_t i = 0; i < list->count; i++) {
        unsorted[i] = list->items[i];
        list->items[i] = i;
    }
    qsort_r(list->items, list->count, sizeof *unsorted, compare_positions, &(struct sorting){table, unsorted, compare});
    array_for_each (item, list)
        *item = unsorted[*item];
}

int gprof_print_name(const struct gprof_table *table, const struct symbol *symbol, FILE *stream) {
    const struct gprof_options *options = table->options;
    if (!symbol->file || !(options->by_line || options->inline_files))
        return fprintf(stream, "%s", symbol->shown);
    CLEANUP_FREE char *file = text_printable(gprof_file_name(table, symbol->file, options->full_paths));
    if (options->by_line)
        return fprintf(stream, "%s (%s:%u @ %" PRIx64 ")", symbol->shown, file, symbol->line, symbol->address);
    return fprintf(stream, "%s (%s:%u)", symbol->shown, file, symbol->line);
}
