/* What the reports work out and the viewer shows, so that it is worked out in one place. Its shape is `Facts` in
 * viewer/src/page.ts. */
#pragma once

#include "analyse/pairing.h"
#include "page/page.h"

struct titled_profile {
    const char *title;
    struct profile *profile;
    bool is_filtered;
};

/* The old side has no profile unless the page is a comparison. It is an error if the two cannot be compared. */
MUST_CHECK struct error *page_add_facts(struct page *page, const char *name, const struct titled_profile sides[SIDES]);
