#include "engine/calls/contexts.h"

#include "engine/counters.h"
#include "engine/runtime/table.h"

struct function_context {
    uint32_t function;    /* 0 for a stand-in */
    struct code_id place; /* in the function, with its caller's context; or the call that stands in, with its own */
};

static struct map numbers_by_key, rows_by_number;
static struct table rows;

static const struct function_context *context_at(uint32_t number) {
    return table_at(&rows, map_get(&rows_by_number, number));
}

static uint32_t intern(struct function_context context, uint32_t level) {
    uint64_t key = map_mix(map_mix(context.function, level), context.place.context);
    if (!context.function)
        key = map_mix(map_mix(key, context.place.object->id), context.place.address);
    uint32_t number = map_get(&numbers_by_key, key);
    if (number)
        return number;
    if (!rows.items)
        table_init(&rows, sizeof context, counters_capacity(), "contexts of functions");
    number = counters_log(
        context.place,
        (struct engine_record){context.function ? ENGINE_RECORD_CONTEXT : ENGINE_RECORD_STAND_IN, .weight = level});
    map_set(&numbers_by_key, key, number);
    map_set(&rows_by_number, number, table_append(&rows, &context));
    return number;
}

/* The context's function and its callers, as many as the length allows, with no levels. */
static uint32_t chain_of(uint32_t number, uint32_t length) {
    if (!number || !length)
        return 0;
    struct function_context link = *context_at(number);
    link.place.context = chain_of(link.place.context, length - 1);
    return intern(link, 0);
}

bool context_is_stand_in(uint32_t context) {
    return context && !context_at(context)->function;
}

uint32_t context_of_callee(struct code_id site, const struct place *target, uint32_t activations) {
    if (!run_settings.has_contexts || target->id.object == object_anonymous())
        return 0;
    if (context_is_stand_in(site.context))
        site = context_at(site.context)->place;
    /* A thread's first function has no caller to stand in for it. */
    if ((target->roles & ENGINE_RANGE_SKIPPED) && site.context)
        return intern((struct function_context){.place = site}, 0);

    struct function_context callee = {target->function, target->id};
    bool calls_itself = site.context && context_at(site.context)->function == target->function;
    callee.place.context =
        calls_itself ? context_at(site.context)->place.context : chain_of(site.context, run_settings.separate_callers);
    uint32_t last_level = run_settings.separate_recursions - 1;
    return intern(callee, activations < last_level ? activations : last_level);
}
