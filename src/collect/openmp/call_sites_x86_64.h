/* What a call instruction calls. An OpenMP runtime has no symbols for its insides, and tail calls take both its entry
 * points and the compiler's outlined functions off the stack, so the caller's code is all that tells. */
#pragma once

#include "collect/openmp/entries.h"
#include "resolve/binary.h"

struct call_site {
    bool is_known;
    bool is_through_pointer;                /* other than the dynamic loader's */
    const struct openmp_activity *activity; /* NULL unless it leads into the runtime */
    uint64_t body;                          /* the function that it hands over as a parallel region, or 0 */
    uint64_t jump;                          /* if the callee jumps on into the runtime, where it does so; or 0 */
};

struct call_sites;
struct call_sites *call_sites_create(const struct binary *binary);
/* Accepts NULL. */
void call_sites_destroy(struct call_sites *sites);

/* The address is that of the call's last byte. */
struct call_site call_sites_find(struct call_sites *sites, uint64_t address);
