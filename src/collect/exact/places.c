#include "collect/exact/places.h"

#include "base/memory.h"
#include "engine/shared.h"

#define REQUESTED UINT32_MAX

struct object_places {
    ARRAY(uint32_t) low_pages;  /* an index plus 1, by number */
    struct map pages_by_number; /* the rest */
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
        array_deinit(&object->low_pages);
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

/* A new page gets the next index. */
static uint32_t page_index(struct object_places *object, uint64_t number) {
    /* Nearly all code lies this low in its object, and an array misses the cache far less than a map. */
    enum { LOW_PAGES = (128 << 20) / PLACES_PER_PAGE };
    uint32_t next = (uint32_t)object->pages.count;
    if (number >= LOW_PAGES)
        return map_get_or_set(&object->pages_by_number, number, next);
    if (number >= object->low_pages.count)
        array_resize(&object->low_pages, number + 1);
    uint32_t *page = &object->low_pages.items[number];
    *page = *page ?: next + 1;
    return *page - 1;
}

static void turn_to_page(struct places *places, uint32_t id, uint64_t number) {
    struct object_places *object = places_of(places, id);
    uint32_t index = page_index(object, number);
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
