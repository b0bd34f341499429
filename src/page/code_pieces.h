/* The source text and machine code of a page. They hold no costs, which the page takes from the profile.
 * viewer/src/code/pieces.ts describes their JSON. */
#pragma once

#include "annotate/search.h"
#include "base/text.h"
#include "page/page.h"

/* The costliest files and functions go in first, until these are reached. */
enum { CODE_MOST_SOURCE_LINES = 200000, CODE_MOST_INSTRUCTIONS = 900000 };

/* What was read from this machine, for the user to see before passing the page on. */
struct code_receipt {
    text_list sources;
    text_list binaries;
    size_t missing_sources;
    size_t sources_left_out;
    size_t functions_left_out;
};

void code_receipt_deinit(struct code_receipt *receipt);

/* Function ids are those of `profile`, which must be the page's "main". */
void page_add_code(struct page *page, const struct profile *profile, const struct search_options *search,
                   struct code_receipt *receipt);
