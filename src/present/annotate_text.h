/* Annotated source and machine code, as text. */
#pragma once

#include "annotate/jumps.h"
#include "annotate/lines.h"
#include "annotate/sources.h"
#include "present/report.h"

#define WHOLE_CONTEXT UINT32_MAX

struct annotate_text {
    const struct report *report;
    const struct ledger *ledger;
    const jump_rows *jumps; /* between lines for source, and else between instructions */
    struct sources *sources;
    struct binaries *binaries;
    const struct terminal *terminal;
    uint32_t context; /* lines, or instructions, around those that have a cost */
    double threshold; /* the least percentage of the chosen cost that a file or a function needs */
    enum syntax syntax;
    bool has_chosen;  /* the user named functions */
    bool is_filtered; /* so code with no cost may have run all the same */
};

void print_annotated_source(const struct annotate_text *text);

/* Fails if there was code to show and none of it could be had. */
MUST_CHECK struct error *print_annotated_code(const struct annotate_text *text);
