/* Annotated source: each function's calls beside its first line. */
#include <inttypes.h>
#include <string.h>

#include "annotate/sources.h"
#include "base/memory.h"
#include "base/text.h"
#include "compat/gprof/table.h"

struct marked_line {
    uint32_t number;
    bool starts_function;
    uint64_t calls;
};

typedef ARRAY(struct marked_line) marked_lines;

static int compare_lines(const struct gprof_table *table, uint32_t left, uint32_t right) {
    const struct symbol *first = &table->symbols.items[left], *second = &table->symbols.items[right];
    return COMPARE(second->file, first->file) ?: COMPARE(first->line, second->line);
}

static int compare_calls(const void *left, const void *right) {
    const struct marked_line *first = left, *second = right;
    return COMPARE(second->calls, first->calls) ?: COMPARE(first->number, second->number);
}

/* Tabs stay as they are. */
static void print_text(const char *line, FILE *stream) {
    CLEANUP_FREE char *copy = must_strdup(line);
    for (char *rest = copy; rest;) {
        CLEANUP_FREE char *piece = text_printable(strsep(&rest, "\t"));
        fprintf(stream, "%s%c", piece, rest ? '\t' : '\n');
    }
}

/* Returns how many lines it marked. */
static size_t print_listing(const struct source *source, const marked_lines *lines, bool all_lines, FILE *stream) {
    size_t next = 0, marked = 0;
    uint64_t calls = 0;
    for (uint32_t number = 1; source_line(source, number); number++) {
        const struct marked_line *line =
            next < lines->count && lines->items[next].number == number ? &lines->items[next++] : NULL;
        if (line && line->starts_function)
            calls = line->calls;
        bool is_marked = line && (line->starts_function || all_lines);
        marked += is_marked;
        if (is_marked && calls)
            fprintf(stream, "%12" PRIu64 " -> ", calls);
        else
            fprintf(stream, "%16s", is_marked ? "##### -> " : "");
        print_text(source_line(source, number), stream);
    }
    return marked;
}

static void print_summary(marked_lines *lines, size_t marked, uint64_t calls, int top_lines, FILE *stream) {
    if (top_lines > 0)
        fprintf(stream, "\n\nTop %d Lines:\n\n     Line      Count\n\n", top_lines);
    array_sort(lines, compare_calls);
    for (size_t i = 0; i < lines->count && i < (size_t)top_lines && lines->items[i].calls; i++)
        fprintf(stream, "%9u %10" PRIu64 "\n", lines->items[i].number, lines->items[i].calls);
    fprintf(stream,
            "\nExecution Summary:\n\n%9zu   Executable lines in this file\n%9zu   Lines executed\n"
            "%9.2f   Percent of the file executed\n\n%9" PRIu64 "   Total number of line executions\n"
            "%9.2f   Average executions per line\n",
            lines->count, marked, 100.0 * (double)marked / (double)lines->count, calls,
            (double)calls / (double)lines->count);
}

/* The symbols are of one file, by line. Returns whether it printed anything. */
static bool print_file(struct gprof_table *table, struct sources *sources, const uint32_t *symbols, size_t count,
                       bool follows_another, FILE *stream) {
    CLEANUP_ARRAY marked_lines lines = {0};
    uint64_t calls = 0;
    for (size_t i = 0; i < count; i++) {
        const struct symbol *symbol = &table->symbols.items[symbols[i]];
        if (!lines.count || lines.items[lines.count - 1].number != symbol->line)
            array_push(&lines, (struct marked_line){symbol->line, symbol->is_function, 0});
        lines.items[lines.count - 1].calls += symbol->calls;
        calls += symbol->calls;
    }
    if (!calls && !table->options->unused_too)
        return false;
    const struct symbol *first = &table->symbols.items[symbols[0]];
    const char *path = gprof_file_name(table, first->file, true);
    const struct source *source = sources_get(sources, path, first->object);
    if (source->path && source->problem)
        array_push(&table->notes, must_strdup(source->problem));
    if (!source->path) {
        array_push(&table->notes, must_asprintf("cannot read the source %s; try -I DIR", path));
        return false;
    }
    fprintf(stream, "%s*** File %s:\n", follows_another ? "\n\f\n" : "", gprof_keep_printable(table, path));
    size_t marked = print_listing(source, &lines, table->options->all_lines, stream);
    print_summary(&lines, marked, calls, table->options->top_lines, stream);
    return true;
}

void gprof_print_source(struct gprof_table *table, const struct profile *profile, FILE *stream) {
    CLEANUP_FREE bool *taken = gprof_select_alone(table, &table->options->source);
    CLEANUP_ARRAY index_list symbols = {0};
    for (uint32_t i = 0; i < table->symbols.count; i++)
        if (taken[i] && table->symbols.items[i].file)
            array_push(&symbols, i);
    if (!symbols.count)
        array_push(&table->notes, must_strdup("there is no source to annotate: build the program with -g"));
    gprof_sort(table, &symbols, compare_lines);
    CLEANUP_SOURCES struct sources sources;
    sources_init(&sources, profile, &table->options->search);
    bool has_printed = false;
    for (size_t start = 0, end = 0; start < symbols.count; start = end) {
        uint32_t file = table->symbols.items[symbols.items[start]].file;
        while (end < symbols.count && table->symbols.items[symbols.items[end]].file == file)
            end++;
        has_printed |= print_file(table, &sources, symbols.items + start, end - start, has_printed, stream);
    }
}
