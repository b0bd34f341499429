#include "collect/exact/places.h"

#include "base/memory.h"
#include "engine/shared.h"

#define REQUESTED UINT32_MAX

struct object_places {
    struct map pages_by_number;
    ARRAY(location_id *) pages;
    ARRAY(uint64_t) requested;
};

void places_init(struct places *places, struct profile *profile, struct catalog *catalog) {
    *places = (struct places){.profile = profile, .catalog = catalog};
}

void places_deinit(struct places *places) {
    array_for_each (object, &places->objects) {
        array_for_each (page, &object->pages)
            free(*page);
        array_deinit(&object->pages);
        array_deinit(&object->requested);
        map_deinit(&object->pages_by_number);
    }
    array_deinit(&places->objects);
}

static struct object_places *places_of(struct places *places, uint32_t object) {
    if (object >= places->objects.count) {
        if (!catalog_binary(places->catalog, object))
            object = ENGINE_ANONYMOUS_OBJECT;
        if (object >= places->objects.count)
            array_resize(&places->objects, (size_t)object + 1);
    }
    return &places->objects.items[object];
}

static void turn_to_page(struct places *places, uint32_t id, uint64_t number) {
    struct object_places *object = places_of(places, id);
    uint32_t index = map_get_or_set(&object->pages_by_number, number, (uint32_t)object->pages.count);
    if (index == object->pages.count)
        array_push(&object->pages, must_calloc(PLACES_PER_PAGE, sizeof(location_id)));
    places->last_object = id;
    places->last_page_number = number;
    places->last_page = object->pages.items[index];
}

static inline location_id *cell_of(struct places *places, uint32_t object, uint64_t address) {
    if (!places->last_page || object != places->last_object || address / PLACES_PER_PAGE != places->last_page_number)
        turn_to_page(places, object, address / PLACES_PER_PAGE);
    return &places->last_page[address % PLACES_PER_PAGE];
}

void places_request(struct places *places, uint32_t object, uint64_t address) {
    location_id *cell = cell_of(places, object, address);
    if (*cell)
        return;
    *cell = REQUESTED;
    struct object_places *owner = places_of(places, object);
    array_push(&owner->requested, address);
}

void places_resolve(struct places *places) {
    for (uint32_t id = 0; id < places->objects.count; id++) {
        struct object_places *object = &places->objects.items[id];
        const uint64_t *addresses = object->requested.items;
        size_t count = object->requested.count;
        if (!count)
            continue;
        CLEANUP_FREE location_id *locations = must_calloc(count, sizeof *locations);
        struct binary *binary = catalog_binary(places->catalog, id);
        if (binary)
            binary_locate(binary, places->profile, addresses, count, locations);
        for (size_t i = 0; i < count; i++)
            *cell_of(places, id, addresses[i]) = locations[i];
        array_deinit(&object->requested);
    }
}

location_id places_location(struct places *places, uint32_t object, uint64_t address) {
    location_id location = *cell_of(places, object, address);
    return location == REQUESTED ? 0 : location;
}
