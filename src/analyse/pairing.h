/* Pairing the functions of two builds by name, since addresses, lines and the compiler's clones all change.
 *
 * A function and its clones are one group. Groups of one name are paired by as much of their source path and object as
 * makes the pair unique. What is then still ambiguous is summed, on both sides. */
#pragma once

#include "analyse/flat.h"
#include "base/text.h"

#define CLEANUP_PAIRING CLEANUP(pairing_deinit)

enum side { OLD, NEW, SIDES };

struct pairing {
    ARRAY(uint32_t) group_of[SIDES]; /* by function; only those with a flat row have one */
    text_list names;                 /* by group; some groups have no function */
};

void pairing_init(struct pairing *pairing, const struct profile *const profiles[SIDES], const struct flat flats[SIDES]);
void pairing_deinit(struct pairing *pairing);

/* A name or symbol without what compilers add to it from build to build. The caller frees it. */
char *name_stem(const char *name);

/* Its file name without ".so" and its version. The caller frees it. */
char *object_stem(const struct profile *profile, object_id object);
