/* What the writers of source and of machine code share. Private to code_*.c. */
#pragma once

#include <jansson.h>

#include "annotate/binaries.h"
#include "annotate/ledger.h"
#include "page/code_pieces.h"

struct code_writer {
    struct page *page;
    const struct ledger *ledger;
    struct binaries *binaries;
    struct code_receipt *receipt;
};

/* Each adds its pieces, and returns its part of their index. */
json_t *code_add_sources(const struct code_writer *writer);
json_t *code_add_listings(const struct code_writer *writer);
