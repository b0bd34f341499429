#include "analyse/derived.h"

#include <string.h>

#include "profile/builder.h"
#include "profile/validate.h"

enum { MOST_TERMS = 13 };

struct term {
    const char *event;
    int weight;
};

struct formula {
    const char *description;
    size_t required; /* the terms after so many count if the profile has them */
    struct term terms[MOST_TERMS];
};

const char *const derived_event_names[] = {"L1m", "LLm", "Bm", "CEst", NULL};

/* In the order of the names. viewer/src/model/events.ts has the same. */
/* clang-format off */
static const struct formula formulas[] = {
    {"first-level cache misses", 3, {{"I1mr", 1}, {"D1mr", 1}, {"D1mw", 1}}},
    {"last-level cache misses", 3, {{"ILmr", 1}, {"DLmr", 1}, {"DLmw", 1}}},
    {"mispredicted branches", 2, {{"Bcm", 1}, {"Bim", 1}}},
    {"estimated cycles", 4, {{"Ir", 1}, {"I1mr", 10}, {"D1mr", 10}, {"D1mw", 10},
                             {"ILmr", 100}, {"DLmr", 100}, {"DLmw", 100}, {"I2mr", 100}, {"D2mr", 100}, {"D2mw", 100},
                             {"Bcm", 10}, {"Bim", 10}, {"Ge", 20}}},
};
/* clang-format on */

/* Gives each of the profile's events its weight. NULL if the event cannot be derived. */
static const struct formula *weigh(const struct profile *profile, const char *name, int weights[PROFILE_MAX_EVENTS]) {
    size_t index = 0;
    while (derived_event_names[index] && strcmp(derived_event_names[index], name) != 0)
        index++;
    event_id event;
    if (!derived_event_names[index] || profile->events.count == PROFILE_MAX_EVENTS ||
        profile_find_event(profile, name, &event))
        return NULL;
    const struct formula *formula = &formulas[index];
    for (size_t i = 0; i < MOST_TERMS && formula->terms[i].event; i++) {
        if (profile_find_event(profile, formula->terms[i].event, &event) && profile->events.items[event].scale == 1)
            weights[event] = formula->terms[i].weight;
        else if (i < formula->required)
            return NULL;
    }
    return formula;
}

bool can_derive_event(const struct profile *profile, const char *name) {
    return weigh(profile, name, (int[PROFILE_MAX_EVENTS]){0});
}

static bool is_within_limit(const struct cost_columns *costs, const int *weights) {
    __int128 sum = 0;
    for (event_id part = 0; part < PROFILE_MAX_EVENTS; part++)
        for (size_t row = 0; weights[part] && row < costs->by_event[part].count; row++)
            sum += (__int128)weights[part] * llabs(cost_or_zero(cost_at(costs, part, row)));
    return sum <= PROFILE_MAX_SUM;
}

static void add_column(struct cost_columns *costs, const int *weights, event_id event) {
    __auto_type sums = &costs->by_event[event];
    for (event_id part = 0; part < event; part++) {
        for (size_t row = 0; weights[part] && row < costs->by_event[part].count; row++) {
            int64_t cost = cost_at(costs, part, row);
            if (row == sums->count)
                array_push(sums, ABSENT);
            if (cost != ABSENT)
                sums->items[row] = cost_add(sums->items[row], weights[part] * cost);
        }
    }
}

struct error *derive_event(struct profile *profile, const char *name) {
    int weights[PROFILE_MAX_EVENTS] = {0};
    const struct formula *formula = weigh(profile, name, weights);
    if (!formula)
        return NULL;
    struct cost_columns *tables[] = {&profile->sample_costs, &profile->self_costs, &profile->call_costs,
                                     &profile->total_costs};
    for (size_t i = 0; i < LENGTH_OF(tables); i++)
        if (!is_within_limit(tables[i], weights))
            return error_create("the costs of %s would add up to more than the limit of 2^60", name);
    event_id event = profile_add_event(profile, name, "count", formula->description, 1);
    for (size_t i = 0; i < LENGTH_OF(tables); i++)
        add_column(tables[i], weights, event);
    return NULL;
}

void derive_all_events(struct profile *profile) {
    for (const char *const *name = derived_event_names; *name; name++)
        error_destroy(derive_event(profile, *name));
}
