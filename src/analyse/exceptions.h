/* Floating-point exceptions by line. One that a library raised is charged to the line of the program that called it. */
#pragma once

#include "profile/fpe_events.h"
#include "profile/profile.h"

#define CLEANUP_EXCEPTIONS CLEANUP(exceptions_deinit)

struct exception_line {
    function_id function;
    string_id file;
    uint32_t line;
    function_id via;  /* the library function that the line called, or 0 */
    uint64_t address; /* of one of its instructions */
    int64_t counts[FPE_EVENTS];
    const struct sample *first;
};

struct exceptions {
    bool were_counted;
    int64_t totals[FPE_EVENTS];
    /* The counting of a kind stops in a whole thread, so any line may have lost some. */
    bool is_lower_bound[FPE_KINDS];
    ARRAY(struct exception_line) lines; /* in the order of their first exceptions */
    const struct sample *first_nan;     /* NULL if there was none, or its time is not known */
};

void exceptions_init(struct exceptions *exceptions, const struct profile *profile);
void exceptions_deinit(struct exceptions *exceptions);

/* The frame that a stack is charged to, and the one that it called, or 0. */
struct exception_site {
    node_id caller, callee;
    string_id file;
    uint32_t line;
};

struct exception_site exception_site_of(const struct profile *profile, node_id node);

/* The line that a stack is charged to, with no counts. */
struct exception_line exception_line_of(const struct profile *profile, node_id node);

bool is_fpe_event(const struct profile *profile, event_id event);
