/* Turns one binary's addresses into rows of one profile, and remembers the ids that the rows were given. */
#pragma once

#include "base/map.h"
#include "resolve/debug_info.h"

struct locator {
    struct profile *profile;
    const struct elf_file *file;
    const struct function_map *functions;
    struct debug_info *debug_info; /* or NULL */
    const char *object_name;       /* for nameless functions */
    object_id object;
    function_id *function_ids; /* by index in the function map; 0 until it is added */
    struct map files_by_text;  /* from the address of a name in the debug info to its string */
    struct map inlined_by_origin;
    const struct code_range *last_range;
};

void locator_init(struct locator *locator, struct profile *profile, const struct elf_file *file,
                  const struct function_map *functions, object_id object);
void locator_deinit(struct locator *locator);

location_id locator_add(struct locator *locator, uint64_t address);
