/* The listing's preface and its table of functions. */
#include <string.h>

#include "base/text.h"
#include "compat/callgrind_annotate/page.h"

enum { CAPTION_WIDTH = 17 };

/* Prints `before`, the string and `after`, unless the string is empty. */
static void print_stated(const struct listing_page *page, const char *before, string_id text, const char *after) {
    if (!text)
        return;
    fputs(before, page->stream);
    page_print_text(page, profile_text(page->book->profile, text));
    fputs(after, page->stream);
}

static void print_descriptions(const struct listing_page *page) {
    const struct profile *profile = page->book->profile;
    array_for_each (description, &page->book->statement->descriptions) {
        const char *text = profile_text(profile, *description);
        print_stated(page, "", *description, *text && strchr(text, '\0')[-1] == ':' ? " \n" : "\n");
    }
    if (page->book->statement->is_made)
        return;
    array_for_each (event, &profile->events) {
        if (event->unit && strcmp(profile_text(profile, event->unit), "count") != 0) {
            print_stated(page, "Unit of ", event->name, ": ");
            print_stated(page, "", event->unit, "\n");
        }
    }
}

static void print_target(const struct listing_page *page) {
    const struct profile *profile = page->book->profile;
    const struct statement *statement = page->book->statement;
    string_id command = profile->runs.count > 1 ? profile->runs.items[1].command : 0;
    fputs("Profiled target:  ", page->stream);
    page_print_text(page, command ? profile_text(profile, command) : "(unknown)");
    if (statement->pid) {
        print_stated(page, " (PID ", statement->pid, "");
        print_stated(page, ", part ", statement->part, "");
        print_stated(page, ", thread ", statement->thread, "");
        fputc(')', page->stream);
    }
}

static void print_caption(const struct listing_page *page, const char *caption) {
    fprintf(page->stream, "\n%-*s", CAPTION_WIDTH, caption);
}

/* One to a line. */
static void print_paths(const struct listing_page *page, const char *const *paths, size_t count, bool are_folders) {
    fputc(' ', page->stream);
    for (size_t i = 0; i < count; i++) {
        if (i)
            fprintf(page->stream, "\n%*s ", CAPTION_WIDTH, "");
        page_print_text(page, paths[i]);
        if (are_folders && strchr(paths[i], '\0')[-1] != '/')
            fputc('/', page->stream);
    }
}

static void print_settings(const struct listing_page *page) {
    const struct listing_request *request = page->request;
    const struct profile *profile = page->book->profile;
    print_caption(page, "Events recorded:");
    array_for_each (event, &profile->events)
        print_stated(page, " ", event->name, "");
    print_caption(page, "Events shown:");
    array_for_each (event, &request->shown)
        print_stated(page, " ", profile->events.items[*event].name, "");
    print_caption(page, "Event sort order:");
    array_for_each (key, &request->sort_keys)
        print_stated(page, " ", profile->events.items[key->event].name, "");
    print_caption(page, "Thresholds:");
    array_for_each (key, &request->sort_keys)
        fprintf(page->stream, " %.12g", key->threshold);
    print_caption(page, "Include dirs:");
    const struct search_options *search = request->sources->options;
    print_paths(page, search->source_dirs.items, search->source_dirs.count, true);
    print_caption(page, "User annotated:");
    print_paths(page, request->named_sources.items, request->named_sources.count, false);
    print_caption(page, "Auto-annotation:");
    fputs(request->chooses_sources ? " on\n\n" : " off\n\n", page->stream);
}

static void print_preface(const struct listing_page *page) {
    page_print_rule(page);
    fputs("Profile data file '", page->stream);
    page_print_text(page, page->request->path);
    fputc('\'', page->stream);
    print_stated(page, " (creator: ", page->book->statement->creator, ")");
    fputc('\n', page->stream);
    page_print_rule(page);
    print_descriptions(page);
    print_target(page);
    print_settings(page);
}

static int compare_rows(const void *left_row, const void *right_row, void *context) {
    const struct listing_page *page = context;
    const struct book *book = page->book;
    uint32_t left = *(const uint32_t *)left_row;
    uint32_t right = *(const uint32_t *)right_row;
    return page_compare_costs(page, account_costs(&book->functions, left), account_costs(&book->functions, right))
               ?: strcmp(book->rows.items[left].label, book->rows.items[right].label);
}

static bool reaches_thresholds(const struct listing_page *page, const double *covered) {
    array_for_each (key, &page->request->sort_keys) {
        double total = (double)cost_or_zero(page->book->total[key->event]);
        if ((total ? covered[key->event] * 100 / total : 0) < key->threshold)
            return false;
    }
    return true;
}

/* Inclusive costs overlap, so there the list ends with the first row that is no larger than what may be left out. */
static size_t count_within_thresholds(const struct listing_page *page) {
    const struct book *book = page->book;
    double covered[PROFILE_MAX_EVENTS] = {0};
    size_t count = 0;
    for (; count < page->rows.count && (page->request->lists_all || !reaches_thresholds(page, covered)); count++) {
        const int64_t *costs = account_costs(&book->functions, page->rows.items[count]);
        for (event_id event = 0; event < book->functions.events; event++) {
            double cost = (double)cost_or_zero(costs[event]);
            covered[event] =
                page->request->is_inclusive ? (double)cost_or_zero(book->total[event]) - cost : covered[event] + cost;
        }
    }
    return count;
}

/* Beside a call, the brackets come even with nothing in them. */
static void end_with_object(const struct listing_page *page, uint32_t index, bool is_call) {
    const struct book *book = page->book;
    const struct book_row *row = &book->rows.items[index];
    const char *path = profile_text(book->profile, book->profile->objects.items[row->object].path);
    if (!*path && book->statement->names_objects)
        path = BOOK_UNKNOWN;
    if (row->is_own_file && (*path || (is_call && book->statement->is_made))) {
        fputs(" [", page->stream);
        page_print_text(page, path);
        fputc(']', page->stream);
    }
    fputc('\n', page->stream);
}

static void print_calls(const struct listing_page *page, const struct cost_widths *widths,
                        const struct entry_groups *groups, uint32_t row, bool are_callers) {
    const struct accounts *calls = &page->book->calls;
    for (uint32_t i = groups->starts[row]; i < groups->starts[row + 1]; i++) {
        uint32_t call = groups->entries[i];
        uint32_t other = are_callers ? account_first(calls, call) : account_second(calls, call);
        page_print_costs(page, widths, account_costs(calls, call));
        fputs(are_callers ? " < " : " >   ", page->stream);
        page_print_call(page, other, account_calls(calls, call));
        end_with_object(page, other, true);
    }
}

static void print_functions(const struct listing_page *page, const struct cost_widths *widths) {
    const struct listing_request *request = page->request;
    const struct book *book = page->book;
    CLEANUP(entry_groups_deinit) struct entry_groups callers = {0};
    CLEANUP(entry_groups_deinit) struct entry_groups callees = {0};
    if (request->shows_callers)
        entry_groups_init(&callers, page, &book->calls, BY_SECOND_KEY, book->rows.count);
    if (request->shows_callees)
        entry_groups_init(&callees, page, &book->calls, BY_FIRST_KEY, book->rows.count);
    bool is_tree = request->shows_callers || request->shows_callees;
    page_print_rule(page);
    page_print_events(page, widths);
    fputs(" file:function\n", page->stream);
    page_print_rule(page);
    array_for_each (row, &page->rows) {
        fputs(is_tree ? "\n" : "", page->stream);
        if (request->shows_callers)
            print_calls(page, widths, &callers, *row, true);
        page_print_costs(page, widths, account_costs(&book->functions, *row));
        fputs(is_tree ? " *  " : " ", page->stream);
        page_print_text(page, book->rows.items[*row].label);
        end_with_object(page, *row, false);
        if (request->shows_callees)
            print_calls(page, widths, &callees, *row, false);
    }
    fputc('\n', page->stream);
}

void print_callgrind_listing(const struct listing_request *request, const struct book *book, FILE *stream,
                             text_list *warnings) {
    struct listing_page page = {
        .request = request, .book = book, .wholes = book->total, .stream = stream, .warnings = warnings};
    struct cost_widths widths = {0};
    for (uint32_t row = 0; row < book->rows.count; row++) {
        if (book->rows.items[row].is_listed)
            array_push(&page.rows, row);
        cost_widths_fit(&widths, &page, account_costs(&book->functions, row));
    }
    if (page.rows.count)
        qsort_r(page.rows.items, page.rows.count, sizeof *page.rows.items, compare_rows, &page);
    page.rows.count = count_within_thresholds(&page);
    print_preface(&page);
    page_print_sum(&page, book->total, book->total_is_calculated ? "PROGRAM TOTALS (calculated)" : "PROGRAM TOTALS");
    print_functions(&page, &widths);
    page_print_sources(&page);
    array_deinit(&page.rows);
}
