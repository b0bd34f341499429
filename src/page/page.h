/* A page: the viewer and its data in one HTML file that needs no network.
 *
 * The data are named pieces. Each is gzipped and written in base64 into a script element that the browser does not run,
 * so no text of a profile is ever markup, and viewer/src/page.ts inflates a piece only when it is asked for. A page is
 * written as it goes: open it, add pieces, and finish it. A failed write is left for the stream's owner to find. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "profile/profile.h"

struct page {
    FILE *stream;
};

/* Says why, if this build has no viewer. */
MUST_CHECK struct error *page_check_viewer(void);

void page_open(struct page *page, FILE *stream, const char *title);
void page_finish(struct page *page);

/* A piece's name is the program's own, of letters, digits and hyphens. */
void page_add_bytes(struct page *page, const char *name, const void *bytes, size_t size);

/* Takes over the value. */
void page_add_json(struct page *page, const char *name, json_t *value);

void page_add_profile(struct page *page, const char *name, const struct profile *profile);
