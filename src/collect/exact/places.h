/* Gives each instruction of each object one location in the profile. Addresses are first requested, then resolved in a
 * batch, and can then be looked up at the speed of an array. */
#pragma once

#include "collect/catalog.h"

struct places {
    struct profile *profile;
    struct catalog *catalog;
    ARRAY(struct object_places) objects;

    /* Instructions come in runs, so the last page usually holds the next one. */
    uint32_t last_object;
    uint64_t last_page_number;
    location_id *last_page;
};

enum { PLACES_PER_PAGE = 128 };

void places_init(struct places *places, struct profile *profile, struct catalog *catalog);
void places_deinit(struct places *places);

void places_request(struct places *places, uint32_t object, uint64_t address);
void places_resolve(struct places *places);

/* 0 for an address that has not been requested and resolved, or that is in no binary. */
location_id places_location(struct places *places, uint32_t object, uint64_t address);
