/* callgrind_annotate's listing: a preface, the total, the costliest functions, and annotated source. */
#pragma once

#include "annotate/sources.h"
#include "base/text.h"
#include "compat/callgrind_annotate/book.h"

struct listing_sort_key {
    event_id event;
    double threshold; /* a percentage */
};

struct listing_request {
    const char *path; /* the profile's */
    ARRAY(event_id) shown;
    ARRAY(struct listing_sort_key) sort_keys;
    bool lists_all; /* whatever the thresholds say */
    bool shows_shares;
    bool is_inclusive;
    bool shows_callers;
    bool shows_callees;
    bool chooses_sources; /* the files of the functions listed */
    uint32_t context;
    ARRAY(const char *) named_sources;
    struct sources *sources;
};

/* The named sources must exist. Doubts about sources are added to `warnings`. */
void print_callgrind_listing(const struct listing_request *request, const struct book *book, FILE *stream,
                             text_list *warnings);
