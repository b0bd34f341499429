/* The files that code comes from, with the function maps that the supervisor makes of them. */
#pragma once

#include "engine/runtime/map.h"
#include "engine/shared.h"

#include <stddef.h>

struct object {
    uint32_t id;
    const struct engine_function_map *functions;
    /* For each function, the counter of its open activations, or 0 until it is needed. One more stands for any code
     * outside the map. A file that is loaded twice has one object, so its functions keep their identity. */
    uint32_t *activations;
    struct map adjustments; /* address to counters, for counters_of_instruction */
    struct object *next;
};

/* An instruction, as the profile knows it. */
struct code_id {
    struct object *object;
    uint64_t address;
    uint32_t context;
};

struct object *object_anonymous(void);

/* What is at an offset of an open file, or at the start of the vDSO if the descriptor is -1. The object is the
 * anonymous one if the file is not ELF, or the supervisor is out of reach. The caller holds the engine lock. */
struct code_id object_identify(int descriptor, uint64_t offset);

/* The range that holds an address. Between ranges, one that belongs to the extra function. */
struct engine_range object_range_at(const struct object *object, uint64_t address);
