#include "page/code_pieces.h"

#include "base/text.h"
#include "page/code_writer.h"
#include "present/json.h"

void code_receipt_deinit(struct code_receipt *receipt) {
    text_list_deinit(&receipt->sources);
    text_list_deinit(&receipt->binaries);
}

/* Code that only waited has no CPU time, so wall time reaches more of it. */
static event_id broadest_event(const struct profile *profile) {
    event_id wall;
    return profile_find_event(profile, EVENT_NAME_WALL, &wall) ? wall : 0;
}

void page_add_code(struct page *page, const struct profile *profile, const struct search_options *search,
                   struct code_receipt *receipt) {
    CLEANUP_LEDGER struct ledger ledger;
    ledger_init(&ledger, profile, broadest_event(profile));
    CLEANUP_BINARIES struct binaries binaries;
    binaries_init(&binaries, profile, search);
    const struct code_writer writer = {page, &ledger, &binaries, receipt};
    json_t *files = code_add_sources(&writer);
    json_t *listings = code_add_listings(&writer);
    page_add_json(page, "code",
                  OBJECT_VALUE({"files", files}, {"listings", listings},
                               {"mostLines", json_integer(CODE_MOST_SOURCE_LINES)},
                               {"mostInstructions", json_integer(CODE_MOST_INSTRUCTIONS)}));
}
