#include "collect/exact/generated.h"

#include "profile/builder.h"
#include "resolve/perf_map.h"

static const char nameless[] = "[generated code]";

void generated_code_deinit(struct generated_code *code) {
    map_deinit(&code->locations);
}

void generated_code_expect(struct image *image) {
    if (!image->perf_map)
        image->perf_map = perf_map_create(image->log->shared->pid);
}

location_id generated_code_locate(struct generated_code *code, uint64_t address) {
    struct profile *profile = code->profile;
    location_id location = map_get(&code->locations, address);
    if (location != MAP_MISSING)
        return location;
    if (!code->locations.count) {
        generated_code_expect(code->image);
        perf_map_update(code->image->perf_map);
    }
    struct plain_symbol symbol = {.name = nameless};
    if (perf_map_find(code->image->perf_map, address, &symbol))
        profile_warn(profile, "inclusive costs of generated code are approximate: a jump between its functions is not "
                              "seen as a call, and code whose address was reused has the last name given there");
    struct function function = {.address = symbol.start, .size = symbol.size};
    function.name = profile_string(profile, symbol.name);
    function.object = profile_intern_object(profile, (struct object){.path = profile_string(profile, nameless)});
    location = profile_intern_location(
        profile, (struct location){.address = address, .function = profile_intern_function(profile, function)});
    map_set(&code->locations, address, location);
    return location;
}

bool generated_code_is_named(const struct generated_code *code, location_id location) {
    return code->profile->functions.items[code->profile->locations.items[location].function].size != 0;
}
