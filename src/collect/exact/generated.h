/* Locations in the code that one process has generated. They are made late, since a JIT may name its code only at exit.
 */
#pragma once

#include "base/map.h"
#include "collect/exact/image.h"

struct generated_code {
    struct profile *profile;
    struct image *image;
    struct map locations; /* by address */
};

void generated_code_deinit(struct generated_code *code);

location_id generated_code_locate(struct generated_code *code, uint64_t address);

/* Whether a location that it gave has a name from the process's perf map. */
bool generated_code_is_named(const struct generated_code *code, location_id location);

/* Notes where the image's perf map will be, which is best done while the process lives. */
void generated_code_expect(struct image *image);
