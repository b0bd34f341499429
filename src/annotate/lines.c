#include "annotate/lines.h"

#include <assert.h>
#include <string.h>

/* A call row's share from the physical function that is being added. */
struct call_tally {
    size_t row;
    function_id function;
    int64_t cost;
    const struct ledger_entry *last_entry;
};

struct builder {
    struct annotation *annotation;
    struct map files_by_path;
    struct map lines_by_place;
    struct interner call_keys;
    ARRAY(struct call_tally) tallies; /* by key */
};

static struct annotated_file *file_for(struct builder *builder, string_id path, function_id function) {
    struct annotation *annotation = builder->annotation;
    uint32_t index = map_get_or_set(&builder->files_by_path, path, annotation->files.count);
    if (index == annotation->files.count)
        array_push(
            &annotation->files,
            (struct annotated_file){.path = path, annotation->ledger->profile->functions.items[function].object});
    struct annotated_file *file = &annotation->files.items[index];
    if (!file->functions.count || file->functions.items[file->functions.count - 1] != function)
        array_push(&file->functions, function);
    return file;
}

static struct annotated_line *line_for(struct builder *builder, const struct location *place) {
    struct annotated_file *file = file_for(builder, place->file, place->function);
    uint32_t index =
        map_get_or_set(&builder->lines_by_place, map_pair_key(place->file, place->line), file->lines.count);
    if (index == file->lines.count) {
        function_id function = innermost_function(builder->annotation->ledger->profile, place);
        array_push(&file->lines, (struct annotated_line){place->line, function, .executions = ABSENT});
    }
    return &file->lines.items[index];
}

/* Recursion can bring one cost to a row by two ways, so a row takes no more from a function than that function has. */
static void add_call(struct builder *builder, const struct location *site, struct call_row call,
                     const struct ledger_entry *entry) {
    const struct ledger *ledger = builder->annotation->ledger;
    if (!site->file || !site->line)
        return;
    struct annotated_line *line = line_for(builder, site);
    const uint32_t key[] = {site->file, site->line, call.callee, call.is_inlined};
    uint32_t index = interner_add(&builder->call_keys, key, sizeof key);
    if (index == builder->tallies.count) {
        size_t row = array_push(&line->calls, (struct call_row){call.callee, call.is_inlined, .calls = ABSENT});
        array_push(&builder->tallies, (struct call_tally){.row = row});
    }
    struct call_tally *tally = &builder->tallies.items[index];
    if (tally->last_entry == entry)
        return;
    int64_t before = tally->function == site->function ? tally->cost : 0;
    int64_t most = call.is_inlined ? ledger->functions.items[site->function].inclusive : ledger->total;
    *tally = (struct call_tally){tally->row, site->function, cost_at_most(before + call.cost, most), entry};
    struct call_row *row = &line->calls.items[tally->row];
    row->calls = cost_add(row->calls, call.calls);
    row->cost = cost_at_most(row->cost + (tally->cost - before), ledger->total);
    struct annotated_file *file = file_for(builder, site->file, site->function);
    if (!site->inlined && cost_size(row->cost) > file->costliest_call)
        file->costliest_call = cost_size(row->cost);
}

static void add_entry(struct builder *builder, const struct ledger_entry *entry) {
    struct annotation *annotation = builder->annotation;
    const struct location *place = &entry->place;
    if (entry->callee != NO_CALLEE) {
        add_call(builder, place, (struct call_row){entry->callee, false, entry->calls, entry->cost}, entry);
    } else {
        annotation->self += entry->cost;
        *(place->file && place->line ? &line_for(builder, place)->self : &annotation->without_lines) += entry->cost;
    }
    for_each_inline_frame (frame, annotation->ledger->profile, place->inlined) {
        struct location site = {place->address, place->function, frame->call_file, frame->call_line, frame->parent};
        if (entry->cost || entry->instructions)
            add_call(builder, &site, (struct call_row){frame->function, true, ABSENT, entry->cost}, entry);
    }
}

static int compare_lines(const void *left, const void *right) {
    return COMPARE(((const struct annotated_line *)left)->number, ((const struct annotated_line *)right)->number);
}

void annotated_file_sort(struct annotated_file *file) {
    array_sort(&file->lines, compare_lines);
}

static void finish_file(struct annotated_file *file) {
    annotated_file_sort(file);
    array_for_each (line, &file->lines) {
        call_rows_sort(&line->calls);
        file->self += line->self;
    }
}

static int compare_files(const void *left_file, const void *right_file) {
    const struct annotated_file *left = left_file;
    const struct annotated_file *right = right_file;
    return COMPARE(cost_size(right->self), cost_size(left->self))
               ?: COMPARE(right->costliest_call, left->costliest_call) ?: COMPARE(left->path, right->path);
}

void annotation_init(struct annotation *annotation, const struct ledger *ledger) {
    *annotation = (struct annotation){.ledger = ledger};
    struct builder builder = {.annotation = annotation};
    array_for_each (entry, &ledger->entries)
        if (entry->is_chosen)
            add_entry(&builder, entry);
    array_for_each (file, &annotation->files)
        finish_file(file);
    array_sort(&annotation->files, compare_files);
    map_deinit(&builder.files_by_path);
    map_deinit(&builder.lines_by_place);
    interner_deinit(&builder.call_keys);
    array_deinit(&builder.tallies);
}

void annotation_deinit(struct annotation *annotation) {
    array_for_each (file, &annotation->files) {
        array_for_each (line, &file->lines)
            array_deinit(&line->calls);
        array_deinit(&file->lines);
        array_deinit(&file->functions);
        array_deinit(&file->copies);
    }
    array_deinit(&annotation->files);
    map_deinit(&annotation->lines_that_ran);
    map_deinit(&annotation->addresses_that_ran);
}

size_t annotation_hottest(const struct annotation *annotation, struct hot_line *hottest, size_t most) {
    size_t count = 0;
    array_for_each (file, &annotation->files) {
        array_for_each (line, &file->lines) {
            size_t rank = count;
            while (rank && cost_size(hottest[rank - 1].line->self) < cost_size(line->self))
                rank--;
            if (!line->self || rank == most)
                continue;
            count += count < most;
            memmove(hottest + rank + 1, hottest + rank, (count - rank - 1) * sizeof *hottest);
            hottest[rank] = (struct hot_line){file, line};
        }
    }
    return count;
}

struct annotated_line *annotated_file_line(const struct annotated_file *file, uint32_t number) {
    struct annotated_line wanted = {.number = number};
    return file->lines.count ? bsearch(&wanted, file->lines.items, file->lines.count, sizeof wanted, compare_lines)
                             : NULL;
}

static bool is_worth_showing(const struct annotated_line *line, int64_t least) {
    return ((line->self || line->executions > 0) && cost_size(line->self) >= least) ||
           (line->calls.count && cost_size(line->calls.items[0].cost) >= least);
}

void annotated_file_excerpts(const struct annotated_file *file, int64_t least, uint32_t context, uint32_t line_count,
                             excerpts *result) {
    array_for_each (line, &file->lines) {
        assert(result->items || !result->count);
        if (!is_worth_showing(line, least))
            continue;
        struct excerpt next = {line->number, line->number};
        if (line->number <= line_count) {
            next.first = line->number > context ? line->number - context : 1;
            next.last = line_count - line->number > context ? line->number + context : line_count;
        }
        /* A mark for one line left out would save nothing. */
        if (result->count &&
            next.first <= (uint64_t)result->items[result->count - 1].last + 1 + (next.first <= line_count))
            result->items[result->count - 1].last = next.last;
        else
            array_push(result, next);
    }
}
