/* Where a program asked to wait: the innermost frame of a stack that is not the kernel's, the C library's or a language
 * runtime's. "solve calls fread" tells a user more than "read" does. */
#pragma once

#include "profile/profile.h"

#define CLEANUP_WAIT_SITES CLEANUP(wait_sites_deinit)

struct wait_site {
    node_id caller; /* the innermost frame, if the whole stack is the runtime's */
    node_id callee; /* the runtime's function that it called, or 0 */
};

struct wait_sites {
    ARRAY(struct wait_site) by_node;
};

void wait_sites_init(struct wait_sites *sites, const struct profile *profile);
void wait_sites_deinit(struct wait_sites *sites);
