/* Costs by place in the code, from both families of facts, summed over threads and parts: each instruction's self
 * cost, and each call site's count and inclusive cost for each function that it calls. */
#pragma once

#include "profile/profile.h"

#define CLEANUP_SITES CLEANUP(sites_deinit)

/* The callee of a row of self cost. */
#define NO_CALLEE UINT32_MAX

struct site {
    uint64_t address;
    function_id function;
    string_id file;
    uint32_t line;
    function_id callee;
    int64_t calls;  /* or ABSENT */
    int64_t *costs; /* by event */
};

struct sites {
    ARRAY(struct site) rows; /* by function, then address, with self cost before calls */
    int64_t *storage;
};

enum site_selection {
    CALLS_BY_ADDRESS,
    CALLS_BY_LINE, /* calls from one line to one function are one row, with address 0 */
    SELF_AND_CALLS,
    SELF_AND_CALLS_BY_LINE, /* every address is 0 */
};

void sites_init(struct sites *sites, const struct profile *profile, enum site_selection selection);
void sites_deinit(struct sites *sites);

/* The costliest first. */
void sites_sort(struct sites *sites, event_id event);
