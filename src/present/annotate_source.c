/* The hottest lines, and then each file that matters with the cost of its lines. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "present/annotate_table.h"
#include "present/numbers.h"
#include "present/views.h"

enum { HOTTEST_LINES = 10, CALL_INDENT = 2, DEEPEST_INDENT = 24 };

static const struct source *source_of(const struct annotate_text *text, const struct annotated_file *file) {
    return sources_get(text->sources, profile_text(text->ledger->profile, file->path), file->object);
}

/* Where there is no source, the function's name stands in. `line` may be NULL. */
static char *line_text(const struct annotate_text *text, const struct source *source, const struct annotated_line *line,
                       uint32_t number) {
    if (source_line(source, number) || !line || !line->function)
        return source_line_printable(source, number);
    CLEANUP_FREE char *name = annotate_function_name(text, line->function);
    return must_asprintf("(in %s)", name);
}

static void print_hottest(const struct annotate_text *text, const struct annotation *annotation) {
    const struct profile *profile = text->ledger->profile;
    struct hot_line hottest[HOTTEST_LINES];
    size_t count = annotation_hottest(annotation, hottest, HOTTEST_LINES);
    if (!count)
        return;
    CLEANUP_ANNOTATE_TABLE struct annotate_table table;
    annotate_table_init(&table, text, "Hottest lines", "");
    table.columns[CELL_PLACE].left_aligned = true;
    table.columns[CELL_PLACE].style = STYLE_PLAIN;
    for (const struct hot_line *hot = hottest; hot < hottest + count; hot++) {
        const struct source *source = source_of(text, hot->file);
        CLEANUP_FREE char *code = line_text(text, source, hot->line, hot->line->number);
        struct text_row row = annotate_cost_row(text, hot->line->self, ABSENT);
        row.cells[CELL_PLACE] = short_place(profile, hot->file->path, hot->line->number, 0, 0);
        row.cells[CELL_TEXT] = must_strdup(code + strspn(code, " "));
        row.style = STYLE_PLAIN;
        text_table_add(&table.table, row);
    }
    annotate_table_print(&table);
    fputc('\n', text->terminal->stream);
}

static void add_jumps(struct annotate_table *table, struct jump_end site, size_t indent) {
    size_t count;
    const struct jump_row *jumps = jump_rows_from(table->text->jumps, site, &count);
    for (size_t i = 0; i < count; i++) {
        struct jump_end to = jumps[i].target;
        CLEANUP_FREE char *target = to.owner == site.owner
                                        ? must_asprintf("line %" PRIu64, to.position)
                                        : short_place(table->text->ledger->profile, to.owner, to.position, 0, 0);
        text_table_add(&table->table, annotate_jump_row(&jumps[i], target ?: "code with no line", indent));
    }
}

static void add_line(struct annotate_table *table, const struct annotated_file *file, const struct source *source,
                     uint32_t number) {
    const struct annotated_line *line = annotated_file_line(file, number);
    struct text_row row = line ? annotate_cost_row(table->text, line->self, line->executions) : (struct text_row){0};
    row.cells[CELL_PLACE] = must_asprintf("%" PRIu32, number);
    row.cells[CELL_TEXT] = line_text(table->text, source, line, number);
    size_t indent = strspn(row.cells[CELL_TEXT], " ");
    text_table_add(&table->table, row);
    indent = (indent < DEEPEST_INDENT ? indent : DEEPEST_INDENT) + CALL_INDENT;
    for (size_t i = 0; line && i < line->calls.count; i++)
        text_table_add(&table->table, annotate_call_row(table->text, &line->calls.items[i], indent));
    add_jumps(table, (struct jump_end){file->path, number}, indent);
}

static void print_lines(const struct annotate_text *text, const struct annotated_file *file,
                        const struct source *source) {
    CLEANUP_ARRAY excerpts stretches = {0};
    annotated_file_excerpts(file, 0, text->context, source->lines.count, &stretches);
    CLEANUP_ANNOTATE_TABLE struct annotate_table table;
    annotate_table_init(&table, text, "Line", "");
    size_t unseen = 0;
    array_for_each (line, &file->lines)
        unseen += line->executions == 0;
    array_for_each (stretch, &stretches) {
        if (stretch != stretches.items && source->path)
            text_table_add(&table.table, (struct text_row){.cells[CELL_PLACE] = must_strdup("...")});
        for (uint64_t number = stretch->first; number <= stretch->last; number++) {
            const struct annotated_line *line = annotated_file_line(file, number);
            unseen -= line && line->executions == 0;
            add_line(&table, file, source, number);
        }
    }
    annotate_table_print(&table);
    if (unseen && source->path && !text->has_chosen && !text->is_filtered)
        fprintf(text->terminal->stream, "%zu more line%s never ran: --context all shows the whole file.\n", unseen,
                plural(unseen));
}

static void print_file(const struct annotate_text *text, struct annotation *annotation, struct annotated_file *file) {
    const struct source *source = source_of(text, file);
    annotate_heading(text, source->path ?: profile_text(text->ledger->profile, file->path), file->self);
    if (!source->path)
        terminal_line(text->terminal, STYLE_WARNING, "No source: ", "%s", source->problem);
    if (source->path || text->has_chosen) {
        CLEANUP(text_list_deinit) text_list doubts = {0};
        annotation_examine_file(annotation, text->binaries, file, source, &doubts);
        array_for_each (doubt, &doubts)
            terminal_line(text->terminal, STYLE_WARNING, "Warning: ", "%s", *doubt);
        print_lines(text, file, source);
    }
    fputc('\n', text->terminal->stream);
}

/* The files that start every program have calls of 100%, and seldom a source. */
static bool file_matters(const struct annotate_text *text, const struct annotated_file *file, int64_t least) {
    if (file->self && cost_size(file->self) >= least)
        return true;
    return file->costliest_call >= least && (text->has_chosen || !least || source_of(text, file)->path);
}

/* These come after the user's own. Distributions build their libraries with relative paths. */
static bool is_system_file(const struct annotate_text *text, const struct annotated_file *file) {
    const char *path = profile_text(text->ledger->profile, file->path);
    return *path != '/' || strncmp(path, "/usr/", strlen("/usr/")) == 0;
}

static void print_cost_without_lines(const struct annotate_text *text, const struct annotation *annotation) {
    CLEANUP_FREE char *share = format_percent(annotation->without_lines, text->ledger->total);
    if (annotation->without_lines)
        fprintf(text->terminal->stream,
                "%s is in code with no line information: compile it with -g, or see it with --asm.\n\n", share);
    else if (!annotation->files.count)
        fputs("No line has a cost.\n", text->terminal->stream);
}

void print_annotated_source(const struct annotate_text *text) {
    if (!print_header(text->report, text->terminal))
        return;
    CLEANUP_ANNOTATION struct annotation annotation;
    annotation_init(&annotation, text->ledger);
    print_hottest(text, &annotation);
    print_cost_without_lines(text, &annotation);
    int64_t least = annotate_least_cost(text, text->has_chosen ? cost_size(annotation.self) : text->ledger->total);
    size_t files_left = 0;
    int64_t cost_left = 0;
    for (int wants_system = 0; wants_system <= 1; wants_system++) {
        array_for_each (file, &annotation.files) {
            if (is_system_file(text, file) != wants_system || ferror(text->terminal->stream))
                continue;
            if (file_matters(text, file, least)) {
                print_file(text, &annotation, file);
            } else {
                files_left++;
                cost_left += file->self;
            }
        }
    }
    CLEANUP_FREE char *share = format_percent(cost_left, text->ledger->total);
    if (files_left)
        fprintf(text->terminal->stream, "%s is in %zu more file%s: --threshold 0 shows all.\n", share, files_left,
                plural(files_left));
}
