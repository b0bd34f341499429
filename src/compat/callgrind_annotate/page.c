#include "compat/callgrind_annotate/page.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "present/numbers.h"

enum { SHARE_WIDTH = sizeof " (12.34%)" - 1 };

static char *format_figure(const struct profile *profile, event_id event, int64_t cost) {
    if (cost == ABSENT)
        return must_strdup(".");
    return profile->events.items[event].scale == 1 ? format_count(cost) : format_cost(profile, event, cost);
}

static const char *event_name(const struct listing_page *page, event_id event) {
    return profile_text(page->book->profile, page->book->profile->events.items[event].name);
}

static int column_width(const struct listing_page *page, const struct cost_widths *widths, event_id event) {
    int name_width = (int)strlen(event_name(page, event));
    return widths->of[event] > name_width ? widths->of[event] : name_width;
}

void cost_widths_fit(struct cost_widths *widths, const struct listing_page *page, const int64_t *costs) {
    array_for_each (event, &page->request->shown) {
        if (costs[*event] == ABSENT)
            continue;
        CLEANUP_FREE char *figure = format_figure(page->book->profile, *event, costs[*event]);
        int width = (int)strlen(figure) + (page->request->shows_shares ? SHARE_WIDTH : 0);
        if (width > widths->of[*event])
            widths->of[*event] = width;
    }
}

void page_print_events(const struct listing_page *page, const struct cost_widths *widths) {
    array_for_each (event, &page->request->shown) {
        const char *name = event_name(page, *event);
        page_print_text(page, name);
        fprintf(page->stream, "%*s ", column_width(page, widths, *event) - (int)strlen(name), "");
    }
}

static char *format_share(int64_t cost, int64_t total) {
    if (!cost_or_zero(cost))
        return must_asprintf("%*s", SHARE_WIDTH, "");
    double percent = cost_or_zero(total) ? (double)cost * 100 / (double)total : 0;
    int decimals = snprintf(NULL, 0, "%.2f", percent) <= (int)strlen("12.34") ? 2 : 1;
    return must_asprintf(" (%5.*f%%)", decimals, percent);
}

void page_print_costs(const struct listing_page *page, const struct cost_widths *widths, const int64_t *costs) {
    array_for_each (event, &page->request->shown) {
        int64_t cost = costs ? costs[*event] : ABSENT;
        const struct profile *profile = page->book->profile;
        /* A negative count gets room for commas, but none. */
        CLEANUP_FREE char *figure = cost_or_zero(cost) < 0 && profile->events.items[*event].scale == 1
                                        ? must_asprintf("%" PRId64, cost)
                                        : format_figure(profile, *event, cost);
        CLEANUP_FREE char *share =
            page->request->shows_shares ? format_share(cost, page->wholes[*event]) : must_strdup("");
        int room = column_width(page, widths, *event) - (int)strlen(share);
        fprintf(page->stream, "%*s%s ", room > 0 ? room : 0, figure, share);
    }
}

void page_print_text(const struct listing_page *page, const char *text) {
    CLEANUP_FREE char *copy = must_strdup(text);
    for (char *rest = copy; rest;) {
        CLEANUP_FREE char *piece = text_printable(strsep(&rest, "\t"));
        fputs(piece, page->stream);
        if (rest)
            fputc('\t', page->stream);
    }
}

void page_print_rule(const struct listing_page *page) {
    fputs("--------------------------------------------------------------------------------\n", page->stream);
}

void page_print_sum(const struct listing_page *page, const int64_t *costs, const char *caption) {
    struct cost_widths widths = {0};
    cost_widths_fit(&widths, page, costs);
    page_print_rule(page);
    page_print_events(page, &widths);
    fputc('\n', page->stream);
    page_print_rule(page);
    int64_t wholes[PROFILE_MAX_EVENTS];
    for (event_id event = 0; event < page->book->profile->events.count; event++)
        wholes[event] = costs[event] > page->wholes[event] ? costs[event] : page->wholes[event];
    struct listing_page capped = *page;
    capped.wholes = wholes;
    page_print_costs(&capped, &widths, costs);
    fprintf(page->stream, " %s\n\n", caption);
}

void page_print_call(const struct listing_page *page, uint32_t row, int64_t calls) {
    page_print_text(page, page->book->rows.items[row].label);
    CLEANUP_FREE char *count = format_count(calls);
    if (calls != ABSENT)
        fprintf(page->stream, " (%sx)", count);
}

/* No cost at all ranks just below 0. */
static int64_t rank_of(int64_t cost) {
    return cost == ABSENT ? -1 : cost;
}

int page_compare_costs(const struct listing_page *page, const int64_t *left, const int64_t *right) {
    array_for_each (key, &page->request->sort_keys)
        if (rank_of(left[key->event]) != rank_of(right[key->event]))
            return COMPARE(rank_of(right[key->event]), rank_of(left[key->event]));
    return 0;
}

struct grouping {
    const struct listing_page *page;
    const struct accounts *accounts;
    uint32_t (*group_of)(const struct accounts *accounts, uint32_t entry);
    uint32_t (*row_of)(const struct accounts *accounts, uint32_t entry);
};

static int compare_entries(const void *left_entry, const void *right_entry, void *context) {
    const struct grouping *by = context;
    const struct accounts *accounts = by->accounts;
    const struct book_row *rows = by->page->book->rows.items;
    uint32_t left = *(const uint32_t *)left_entry;
    uint32_t right = *(const uint32_t *)right_entry;
    int order = COMPARE(by->group_of(accounts, left), by->group_of(accounts, right));
    order = order ?: page_compare_costs(by->page, account_costs(accounts, left), account_costs(accounts, right));
    return order ?: strcmp(rows[by->row_of(accounts, left)].label, rows[by->row_of(accounts, right)].label);
}

void entry_groups_init(struct entry_groups *groups, const struct listing_page *page, const struct accounts *accounts,
                       enum entry_key key, size_t key_count) {
    struct grouping by = {page, accounts, key == BY_FIRST_KEY ? account_first : account_second,
                          key == BY_FIRST_KEY ? account_second : account_first};
    groups->entries = must_calloc(accounts->keys.count + 1, sizeof *groups->entries);
    groups->starts = must_calloc(key_count + 1, sizeof *groups->starts);
    for (uint32_t entry = 0; entry < accounts->keys.count; entry++) {
        groups->entries[entry] = entry;
        groups->starts[by.group_of(accounts, entry) + 1]++;
    }
    for (size_t group = 0; group < key_count; group++)
        groups->starts[group + 1] += groups->starts[group];
    qsort_r(groups->entries, accounts->keys.count, sizeof *groups->entries, compare_entries, &by);
}

void entry_groups_deinit(struct entry_groups *groups) {
    free(groups->entries);
    free(groups->starts);
}
