/* How often each line of a file ran, and which never did. */
#include "annotate/lines.h"
#include "base/memory.h"

#include <assert.h>

struct findings {
    line_copies copies;
    ARRAY(uint32_t) never_ran;
};

static void findings_deinit(struct findings *findings) {
    array_deinit(&findings->copies);
    array_deinit(&findings->never_ran);
}

/* Addresses of code are below 2^47. A rare clash only keeps a line from being marked. */
static uint64_t address_key(object_id object, uint64_t address) {
    return (uint64_t)object << 47 ^ address;
}

/* Entries that are not chosen count too: they ran. */
static void index_what_ran(struct annotation *annotation) {
    const struct profile *profile = annotation->ledger->profile;
    array_for_each (entry, &annotation->ledger->entries) {
        const struct location *place = &entry->place;
        map_set(&annotation->addresses_that_ran,
                address_key(profile->functions.items[place->function].object, place->address), true);
        map_set(&annotation->lines_that_ran, map_pair_key(place->file, place->line), true);
        for_each_inline_frame (frame, profile, place->inlined)
            map_set(&annotation->lines_that_ran, map_pair_key(frame->call_file, frame->call_line), true);
    }
}

/* Compilers often give no line to the code after a call that never returns, so that it seems part of the call's. */
static bool follows_dead_call(const struct listing *listing, const struct listed_instruction *instruction) {
    const struct listed_instruction *before = instruction - (instruction != listing->instructions.items);
    if (before->decoded.flow != FLOW_CALL || before->executions != 0)
        return false;
    struct location call = found_binary_locate(listing->binary, before->address);
    struct location after = found_binary_locate(listing->binary, instruction->address);
    return call.line && call.line == after.line && call.file == after.file;
}

static struct error *find_copies(const struct ledger *ledger, struct binaries *binaries, string_id path,
                                 function_id function, struct findings *findings) {
    CLEANUP_LISTING struct listing listing;
    TRY(listing_init(&listing, ledger, binaries, function));
    CLEANUP_MAP struct map indexes = {0};
    uint32_t borrowed_line = 0;
    array_for_each (entry, &ledger->functions.items[function]) {
        const struct location *place = &entry->place;
        borrowed_line = place->line == borrowed_line ? borrowed_line : 0;
        if (!entry->is_chosen || !entry->instructions || place->file != path || !place->line)
            continue;
        const struct listed_instruction *instruction = listing_find(&listing, place->address);
        if (!instruction || instruction->executions <= 0)
            continue;
        if (follows_dead_call(&listing, instruction))
            borrowed_line = place->line;
        if (borrowed_line)
            continue;
        /* Other tools record no inline chains. */
        inline_id copy = ledger->profile->inline_frames.count > 1
                             ? place->inlined
                             : found_binary_locate(listing.binary, place->address).inlined;
        uint32_t index = map_get_or_set(&indexes, map_pair_key(place->line, copy), findings->copies.count);
        if (index == findings->copies.count)
            array_push(&findings->copies, (struct line_copy){.line = place->line, .function = function});
        assert(index < findings->copies.count && findings->copies.items);
        if (instruction->executions > findings->copies.items[index].executions)
            findings->copies.items[index] =
                (struct line_copy){place->line, function, place->address, instruction->executions};
    }
    return NULL;
}

/* A line that left no instruction of its own still ran if the place where it starts did. */
static void sift_rows(struct annotation *annotation, string_id path, object_id object, const line_rows *rows,
                      struct findings *findings) {
    array_for_each (row, rows) {
        if (map_get(&annotation->addresses_that_ran, address_key(object, row->address)) != MAP_MISSING)
            map_set(&annotation->lines_that_ran, map_pair_key(path, row->line), true);
        else if (row->has_code)
            array_push(&findings->never_ran, row->line);
    }
}

static struct error *find_never_ran(struct annotation *annotation, struct binaries *binaries,
                                    const struct annotated_file *file, object_id object, struct findings *findings) {
    const struct ledger *ledger = annotation->ledger;
    CLEANUP_ARRAY ARRAY(uint64_t) addresses = {0};
    array_for_each (function, &file->functions)
        if (ledger->profile->functions.items[*function].object == object)
            array_push(&addresses, ledger->functions.items[*function].items[0].place.address);
    struct binary *binary = binaries_get(binaries, object)->binary;
    CLEANUP_ARRAY line_rows rows = {0};
    binary_line_rows(binary, addresses.items, addresses.count, profile_text(ledger->profile, file->path), &rows);
    if (!rows.count)
        return error_create("%s has no line table for this file; TACHO_DEBUG_DIRS finds separate debug files",
                            binary_path(binary));
    sift_rows(annotation, file->path, object, &rows, findings);
    return NULL;
}

static void mark_never_ran(struct annotation *annotation, struct annotated_file *file,
                           const struct findings *findings) {
    CLEANUP_MAP struct map marked = {0};
    array_for_each (number, &findings->never_ran) {
        size_t index = file->lines.count;
        if (map_get(&annotation->lines_that_ran, map_pair_key(file->path, *number)) == MAP_MISSING &&
            map_get_or_set(&marked, *number, index) == index)
            array_push(&file->lines, (struct annotated_line){.number = *number, .executions = 0});
    }
    annotated_file_sort(file);
}

static struct error *add_executions(struct annotation *annotation, struct binaries *binaries,
                                    struct annotated_file *file) {
    const struct ledger *ledger = annotation->ledger;
    if (!ledger->is_exact)
        return NULL;
    CLEANUP(findings_deinit) struct findings findings = {0};
    array_for_each (function, &file->functions)
        TRY(error_wrap(find_copies(ledger, binaries, file->path, *function, &findings),
                       "executions and lines that never ran are unknown"));
    array_for_each (copy, &findings.copies) {
        struct annotated_line *line = annotated_file_line(file, copy->line);
        line->executions = cost_add(line->executions, copy->executions);
        array_push(&file->copies, *copy);
    }

    if (!annotation->lines_that_ran.count)
        index_what_ran(annotation);
    CLEANUP_MAP struct map seen = {0};
    array_for_each (function, &file->functions) {
        object_id object = ledger->profile->functions.items[*function].object;
        if (map_get_or_set(&seen, object, *function) == *function)
            TRY(error_wrap(find_never_ran(annotation, binaries, file, object, &findings),
                           "lines that never ran are unknown"));
    }
    mark_never_ran(annotation, file, &findings);
    return NULL;
}

/* A sampled profile needs no binary for its lines, but a rebuild is the surest sign that the source has moved on. */
static const char *doubt_of_binary(const struct ledger *ledger, struct binaries *binaries, object_id object) {
    if (!ledger->is_exact && !ledger->profile->objects.items[object].modified)
        return NULL;
    const struct found_binary *found = binaries_get(binaries, object);
    return found->binary || found->has_changed ? found->problem : NULL;
}

void annotation_examine_file(struct annotation *annotation, struct binaries *binaries, struct annotated_file *file,
                             const struct source *source, text_list *doubts) {
    if (source->path && source->problem)
        array_push(doubts, must_strdup(source->problem));
    if (source->path && file->lines.items[file->lines.count - 1].number > source->lines.count)
        array_push(doubts,
                   must_strdup("there are costs past the end of this file, so it is not the one that was compiled"));
    CLEANUP_ERROR struct error *unknown = add_executions(annotation, binaries, file);
    const char *doubt = unknown ? unknown->message : doubt_of_binary(annotation->ledger, binaries, file->object);
    if (doubt)
        array_push(doubts, must_strdup(doubt));
}
