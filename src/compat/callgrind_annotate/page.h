/* Printing a book in callgrind_annotate's layout. Private to this folder. */
#pragma once

#include "base/text.h"
#include "compat/callgrind_annotate/listing.h"

struct listing_page {
    const struct listing_request *request;
    const struct book *book;
    const int64_t *wholes; /* by event: what 100% is */
    FILE *stream;
    ARRAY(uint32_t) rows; /* those within the thresholds, in order */
    text_list *warnings;
};

/* The width of each shown event's column. */
struct cost_widths {
    int of[PROFILE_MAX_EVENTS];
};

void cost_widths_fit(struct cost_widths *widths, const struct listing_page *page, const int64_t *costs);

/* Each column ends with a space. NULL stands for no costs. */
void page_print_events(const struct listing_page *page, const struct cost_widths *widths);
void page_print_costs(const struct listing_page *page, const struct cost_widths *widths, const int64_t *costs);

/* Text from a profile or a source file, made printable but for its tabs. */
void page_print_text(const struct listing_page *page, const char *text);
void page_print_rule(const struct listing_page *page);

/* A table of one row, whose shares stop at 100%. */
void page_print_sum(const struct listing_page *page, const int64_t *costs, const char *caption);

/* The row's label and, if it is known, the count of calls. */
void page_print_call(const struct listing_page *page, uint32_t row, int64_t calls);

/* An account's entries in groups of one key, and in each group the costliest first. */
struct entry_groups {
    uint32_t *entries;
    uint32_t *starts; /* by key, and one more for the end */
};

enum entry_key { BY_FIRST_KEY, BY_SECOND_KEY };

/* Keys are below `key_count`. The key that does not group is a row, and its label settles ties. */
void entry_groups_init(struct entry_groups *groups, const struct listing_page *page, const struct accounts *accounts,
                       enum entry_key key, size_t key_count);
void entry_groups_deinit(struct entry_groups *groups);

/* Negative if `left` goes first. */
int page_compare_costs(const struct listing_page *page, const int64_t *left, const int64_t *right);

void page_print_sources(const struct listing_page *page);
