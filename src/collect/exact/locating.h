/* Finds the profile's location for an address of one process image, in the context that its log gives it. */
#pragma once

#include "collect/exact/generated.h"
#include "collect/exact/places.h"

struct locating {
    struct places *places;
    struct generated_code generated;
    struct map in_context; /* by location and context */
};

void locating_deinit(struct locating *locating);

/* The address's place, and those of the context's definition, must have been resolved. */
location_id locate(struct locating *locating, uint32_t object, uint64_t address, uint32_t context);

/* The record that defines a context, or NULL. One that refers to a later context is not believed. */
const struct engine_record *context_definition(const struct code_log *log, uint32_t context);
