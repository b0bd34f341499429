/* Which function each byte of a binary's code belongs to. It is made from symbols and unwind tables alone, so that it
 * is ready before the code first runs, and it never changes. Addresses are the ELF file's own, with no load bias. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* The function of every address outside the executable segments. It has no range. */
enum { FUNCTION_OUTSIDE_CODE = 0 };

struct code_range {
    uint64_t start;
    uint64_t end;      /* one past the last byte */
    uint32_t function; /* an index into the map's functions */
    bool is_plt;
};

struct code_function {
    uint64_t entry;
    uint64_t size;   /* with its cold parts, without padding */
    uint32_t symbol; /* an offset into the map's names; 0 if it is nameless */
    bool is_plt;
    bool is_ifunc_resolver;
};

struct function_map {
    ARRAY(struct code_range) ranges; /* sorted and disjoint, with no hole inside an executable segment */
    ARRAY(struct code_function) functions;
    ARRAY(char) names;
};

/* The range that holds the address, or NULL. */
const struct code_range *function_map_find(const struct function_map *map, uint64_t address);

/* The linkage name with no version, a PLT's section name, or "". */
static inline const char *function_map_symbol(const struct function_map *map, uint32_t function) {
    return map->names.items + map->functions.items[function].symbol;
}

void function_map_deinit(struct function_map *map);
