#include "collect/exact/locating.h"

#include "base/memory.h"
#include "profile/builder.h"

void locating_deinit(struct locating *locating) {
    generated_code_deinit(&locating->generated);
    map_deinit(&locating->in_context);
}

const struct engine_record *context_definition(const struct code_log *log, uint32_t context) {
    if (!context || context > code_log_length(log))
        return NULL;
    while (context <= log->first_record)
        log = log->parent;
    const struct engine_record *record = &log->shared->records[context - 1];
    return record->context < context ? record : NULL;
}

static struct function function_at(const struct profile *profile, location_id location) {
    return profile->functions.items[profile->locations.items[location].function];
}

/* As callgrind writes it: '2 for the second level of recursion, then 'name for each caller. */
static string_id describe(struct locating *locating, const struct engine_record *definition) {
    struct profile *profile = locating->generated.profile;
    CLEANUP_FREE char *text = definition->weight ? must_asprintf("'%u", (unsigned)definition->weight + 1) : NULL;
    while ((definition = context_definition(locating->generated.image->log, definition->context))) {
        struct function caller = function_at(profile, locate(locating, definition->object, definition->address, 0));
        CLEANUP_FREE char *before = text;
        text = must_asprintf("%s'%s", before ?: "", profile_text(profile, caller.name));
    }
    return profile_string(profile, text);
}

static location_id put_in_context(struct locating *locating, location_id plain, uint32_t context) {
    const struct engine_record *definition = context_definition(locating->generated.image->log, context);
    if (!definition)
        return plain;
    if (definition->kind == ENGINE_RECORD_STAND_IN)
        return locate(locating, definition->object, definition->address, definition->context);
    struct profile *profile = locating->generated.profile;
    struct function function = function_at(profile, plain);
    function.context = describe(locating, definition);
    if (!function.context)
        return plain;
    struct location location = profile->locations.items[plain];
    location.function = profile_intern_function(profile, function);
    return profile_add_location(profile, location);
}

location_id locate(struct locating *locating, uint32_t object, uint64_t address, uint32_t context) {
    location_id plain = object == ENGINE_ANONYMOUS_OBJECT ? 0 : places_location(locating->places, object, address);
    plain = plain ?: generated_code_locate(&locating->generated, address);
    if (!context)
        return plain;
    location_id location = map_get(&locating->in_context, map_pair_key(plain, context));
    if (location == MAP_MISSING) {
        location = put_in_context(locating, plain, context);
        map_set(&locating->in_context, map_pair_key(plain, context), location);
    }
    return location;
}
