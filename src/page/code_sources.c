/* A piece for each source file, with the text near its costs and how often its lines ran. */
#include "annotate/lines.h"
#include "annotate/sources.h"
#include "base/memory.h"
#include "base/text.h"
#include "page/code_writer.h"
#include "present/json.h"

enum { CONTEXT_LINES = 10, WIDEST_LINE = 500 };

static json_t *line_value(const struct source *source, uint32_t number) {
    CLEANUP_FREE char *text = source_line_printable(source, number);
    CLEANUP_FREE char *shortened = text_shorten(text, WIDEST_LINE);
    return text_value(shortened);
}

static json_t *excerpts_value(const struct annotated_file *file, const struct source *source, size_t *line_total) {
    CLEANUP_ARRAY excerpts stretches = {0};
    annotated_file_excerpts(file, 0, CONTEXT_LINES, source->lines.count, &stretches);
    json_t *values = json_array();
    array_for_each (stretch, &stretches) {
        json_t *lines = json_array();
        for (uint32_t number = stretch->first; number <= stretch->last && source_line(source, number); number++)
            append_value(lines, line_value(source, number));
        *line_total += json_array_size(lines);
        append_value(values, OBJECT_VALUE({"first", json_integer(stretch->first)}, {"lines", lines}));
    }
    return values;
}

static json_t *copies_value(const struct annotated_file *file) {
    json_t *copies = json_array();
    array_for_each (copy, &file->copies)
        append_value(copies, json_pack("[IIII]", (json_int_t)copy->line, (json_int_t)copy->function,
                                       (json_int_t)copy->address, (json_int_t)copy->executions));
    return copies;
}

static json_t *never_ran_value(const struct annotated_file *file) {
    json_t *numbers = json_array();
    array_for_each (line, &file->lines)
        if (line->executions == 0)
            append_value(numbers, json_integer(line->number));
    return numbers;
}

static json_t *source_value(const struct code_writer *writer, struct annotation *annotation,
                            struct annotated_file *file, const struct source *source, size_t *line_total) {
    CLEANUP(text_list_deinit) text_list doubts = {0};
    annotation_examine_file(annotation, writer->binaries, file, source, &doubts);
    return OBJECT_VALUE({"foundAt", text_value(source->path)}, {"doubts", texts_value(&doubts)},
                        {"excerpts", excerpts_value(file, source, line_total)}, {"copies", copies_value(file)},
                        {"neverRan", never_ran_value(file)});
}

json_t *code_add_sources(const struct code_writer *writer) {
    const struct profile *profile = writer->ledger->profile;
    struct code_receipt *receipt = writer->receipt;
    CLEANUP_ANNOTATION struct annotation annotation;
    annotation_init(&annotation, writer->ledger);
    CLEANUP_SOURCES struct sources sources;
    sources_init(&sources, profile, writer->binaries->options);
    json_t *index = json_array();
    size_t line_total = 0;
    array_for_each (file, &annotation.files) {
        const char *path = profile_text(profile, file->path);
        if (line_total >= CODE_MOST_SOURCE_LINES) {
            receipt->sources_left_out++;
            append_value(index, OBJECT_VALUE({"path", text_value(path)}));
            continue;
        }
        const struct source *source = sources_get(&sources, path, file->object);
        if (!source->path) {
            receipt->missing_sources++;
            append_value(index, OBJECT_VALUE({"path", text_value(path)}, {"problem", text_value(source->problem)}));
            continue;
        }
        CLEANUP_FREE char *piece = must_asprintf("source-%zu", receipt->sources.count);
        page_add_json(writer->page, piece, source_value(writer, &annotation, file, source, &line_total));
        array_push(&receipt->sources, must_strdup(source->path));
        append_value(index, OBJECT_VALUE({"path", text_value(path)}, {"piece", text_value(piece)}));
    }
    return index;
}
