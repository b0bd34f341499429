/* The listing's annotated source files. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "compat/callgrind_annotate/page.h"

struct costed_line {
    uint32_t number;
    uint32_t entry;
};

typedef ARRAY(struct costed_line) costed_lines;

struct annotator {
    const struct listing_page *page;
    ARRAY(costed_lines) lines; /* by file */
    struct entry_groups calls; /* by line */
    struct interner done;      /* the files' names */
    ARRAY(const char *) missing;
    int64_t annotated[PROFILE_MAX_EVENTS];
    bool has_annotated;
};

/* One file of the book, with its text. */
struct annotated_file {
    uint32_t id;
    const char *name;
    const struct source *source;
    struct cost_widths widths;
};

static void annotator_deinit(struct annotator *annotator) {
    array_for_each (lines, &annotator->lines)
        array_deinit(lines);
    array_deinit(&annotator->lines);
    entry_groups_deinit(&annotator->calls);
    interner_deinit(&annotator->done);
    array_deinit(&annotator->missing);
}

static void annotator_init(struct annotator *annotator, const struct listing_page *page) {
    const struct book *book = page->book;
    *annotator = (struct annotator){.page = page};
    for (event_id event = 0; event < PROFILE_MAX_EVENTS; event++)
        annotator->annotated[event] = ABSENT;
    array_resize(&annotator->lines, book->files.entries.count);
    for (uint32_t entry = 0; entry < book->lines.keys.count; entry++)
        if (account_calls(&book->lines, entry) != ABSENT)
            array_push(&annotator->lines.items[account_first(&book->lines, entry)],
                       (struct costed_line){account_second(&book->lines, entry), entry});
    entry_groups_init(&annotator->calls, page, &book->line_calls, BY_FIRST_KEY, book->lines.keys.count);
}

static int compare_lines(const void *left, const void *right) {
    return COMPARE(((const struct costed_line *)left)->number, ((const struct costed_line *)right)->number);
}

static void print_line(struct annotator *annotator, const struct annotated_file *file, uint32_t number) {
    const struct listing_page *page = annotator->page;
    const struct book *book = page->book;
    uint32_t entry = map_get(&book->lines.entries, map_pair_key(file->id, number));
    const int64_t *costs = entry == MAP_MISSING ? NULL : account_costs(&book->lines, entry);
    page_print_costs(page, &file->widths, costs);
    fputc(' ', page->stream);
    page_print_text(page, source_line(file->source, number));
    fputc('\n', page->stream);
    if (!costs)
        return;
    for (event_id event = 0; event < book->lines.events; event++)
        annotator->annotated[event] = cost_add(annotator->annotated[event], costs[event]);
    for (uint32_t i = annotator->calls.starts[entry]; i < annotator->calls.starts[entry + 1]; i++) {
        uint32_t call = annotator->calls.entries[i];
        page_print_costs(page, &file->widths, account_costs(&book->line_calls, call));
        fputs(" => ", page->stream);
        page_print_call(page, account_second(&book->line_calls, call), account_calls(&book->line_calls, call));
        fputc('\n', page->stream);
    }
}

static void print_break(const struct listing_page *page, int64_t number) {
    fprintf(page->stream, "-- line %" PRId64 " ----------------------------------------\n", number);
}

/* Each stretch is a run of lines with costs, and their context. */
static void print_stretches(struct annotator *annotator, const struct annotated_file *file, const costed_lines *lines) {
    int64_t context = annotator->page->request->context;
    int64_t length = (int64_t)file->source->lines.count;
    for (size_t i = !lines->items[0].number; i < lines->count; i++) {
        int64_t first = lines->items[i].number - context;
        while (i + 1 < lines->count && lines->items[i + 1].number - context <= lines->items[i].number + context)
            i++;
        int64_t last = lines->items[i].number + context;
        if (first > 1)
            print_break(annotator->page, first);
        for (int64_t number = first > 1 ? first : 1; number <= last && number <= length; number++)
            print_line(annotator, file, number);
        if (last > length)
            return;
        print_break(annotator->page, last);
    }
}

static void print_lines(struct annotator *annotator, struct annotated_file *file, costed_lines *lines) {
    const struct listing_page *page = annotator->page;
    const struct accounts *accounts = &page->book->lines;
    array_sort(lines, compare_lines);
    array_for_each (line, lines)
        cost_widths_fit(&file->widths, page, account_costs(accounts, line->entry));
    page_print_events(page, &file->widths);
    fputs("\n\n", page->stream);
    print_stretches(annotator, file, lines);
    array_for_each (line, lines) {
        if (line->number > file->source->lines.count) {
            page_print_costs(page, &file->widths, account_costs(accounts, line->entry));
            fprintf(page->stream, " <bogus line %" PRIu32 ">\n", line->number);
        }
    }
    fputc('\n', page->stream);
    if (!lines->items[0].number) {
        page_print_costs(page, &file->widths, account_costs(accounts, lines->items[0].entry));
        fputs(" <counts for unidentified lines in ", page->stream);
        page_print_text(page, file->name);
        fputs(">\n\n", page->stream);
    }
    if (lines->items[lines->count - 1].number > file->source->lines.count)
        array_push(page->warnings, must_asprintf("%s ends before some lines with costs, so it is not the text that ran",
                                                 file->source->path));
    if (file->source->problem)
        array_push(page->warnings, must_strdup(file->source->problem));
    annotator->has_annotated = true;
}

/* "FOLDER/ + NAME" for a file that an include folder holds under its whole name. */
static void print_title(const struct listing_page *page, const struct annotated_file *file, const char *chooser) {
    const char *path = file->source->path;
    size_t folder_length = strlen(path) > strlen(file->name) ? strlen(path) - strlen(file->name) : 0;
    bool is_joined = folder_length && strcmp(path + folder_length, file->name) == 0;
    while (is_joined && folder_length && path[folder_length - 1] == '/')
        folder_length--;
    CLEANUP_FREE char *title =
        is_joined ? must_asprintf("%.*s/ + %s", (int)folder_length, path, file->name) : must_strdup(path);
    page_print_rule(page);
    fprintf(page->stream, "-- %s-annotated source: ", chooser);
    page_print_text(page, title);
    fputc('\n', page->stream);
    page_print_rule(page);
}

static uint32_t find_file(const struct book *book, const char *name) {
    uint32_t id = 0;
    while (id < book->files.entries.count && strcmp(interner_text(&book->files, id), name) != 0)
        id++;
    return id;
}

static void annotate_file(struct annotator *annotator, const char *name, object_id object, const char *chooser) {
    const struct listing_page *page = annotator->page;
    size_t done = annotator->done.entries.count;
    if (interner_add(&annotator->done, name, strlen(name)) < done || strcmp(name, BOOK_UNKNOWN) == 0)
        return;
    struct annotated_file file = {.name = name, .source = sources_get(page->request->sources, name, object)};
    if (!file.source->path) {
        array_push(&annotator->missing, name);
        return;
    }
    print_title(page, &file, chooser);
    file.id = find_file(page->book, name);
    if (file.id < annotator->lines.count && annotator->lines.items[file.id].count) {
        print_lines(annotator, &file, &annotator->lines.items[file.id]);
        return;
    }
    fputs("  No information has been collected for ", page->stream);
    page_print_text(page, name);
    fputs("\n\n", page->stream);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void print_missing(struct annotator *annotator) {
    const struct listing_page *page = annotator->page;
    array_sort(&annotator->missing, compare_names);
    page_print_rule(page);
    fputs("The following files chosen for auto-annotation could not be found:\n", page->stream);
    page_print_rule(page);
    array_for_each (name, &annotator->missing) {
        fputs("  ", page->stream);
        page_print_text(page, *name);
        fputc('\n', page->stream);
    }
    fputc('\n', page->stream);
}

void page_print_sources(const struct listing_page *page) {
    const struct listing_request *request = page->request;
    const struct book *book = page->book;
    if (!request->chooses_sources && !request->named_sources.count)
        return;
    CLEANUP(annotator_deinit) struct annotator annotator;
    annotator_init(&annotator, page);
    array_for_each (name, &request->named_sources)
        annotate_file(&annotator, *name, 0, "User");
    for (size_t i = 0; request->chooses_sources && i < page->rows.count; i++) {
        uint32_t row = page->rows.items[i];
        annotate_file(&annotator, interner_text(&book->files, account_first(&book->functions, row)),
                      book->rows.items[row].object, "Auto");
    }
    if (annotator.missing.count)
        print_missing(&annotator);
    if (annotator.has_annotated)
        page_print_sum(page, annotator.annotated, "events annotated");
}
