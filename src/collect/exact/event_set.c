#include "collect/exact/event_set.h"

#include "profile/builder.h"

static const struct {
    const char *name, *description;
    uint8_t traits;
} known_events[ENGINE_EVENTS] = {
    [ENGINE_IR] = {"Ir", "instructions executed", 0},
    [ENGINE_DR] = {"Dr", "data reads", ENGINE_READS | ENGINE_READS_AGAIN},
    [ENGINE_DW] = {"Dw", "data writes", ENGINE_WRITES},
    [ENGINE_I1MR] = {"I1mr", "first-level instruction misses", ENGINE_FETCHES},
    [ENGINE_D1MR] = {"D1mr", "first-level read misses", 0},
    [ENGINE_D1MW] = {"D1mw", "first-level write misses", 0},
    [ENGINE_ILMR] = {"ILmr", "last-level instruction misses", 0},
    [ENGINE_DLMR] = {"DLmr", "last-level read misses", 0},
    [ENGINE_DLMW] = {"DLmw", "last-level write misses", 0},
    [ENGINE_BC] = {"Bc", "conditional branches", ENGINE_BRANCHES},
    [ENGINE_BCM] = {"Bcm", "mispredicted conditional branches", 0},
    [ENGINE_BI] = {"Bi", "indirect branches", ENGINE_JUMPS_INDIRECTLY},
    [ENGINE_BIM] = {"Bim", "mispredicted indirect branches", 0},
    [ENGINE_GE] = {"Ge", "bus locks", ENGINE_LOCKS},
    [ENGINE_SYSTEM_CALL_COUNT] = {"sysCount", "system calls", 0},
    [ENGINE_SYSTEM_CALL_TIME] = {"sysTime", "wall time in system calls", 0},
};

struct event_set event_set_of(uint32_t bits) {
    struct event_set set = {.count = 1};
    for (int event = ENGINE_IR + 1; event < ENGINE_EVENTS; event++) {
        if (!(bits >> event & 1))
            continue;
        set.columns[event] = (uint8_t)set.count;
        set.events[set.count++] = (uint8_t)event;
        set.traits |= known_events[event].traits;
    }
    return set;
}

void event_set_declare(const struct event_set *set, struct profile *profile) {
    for (const uint8_t *event = set->events; event < set->events + set->count; event++)
        profile_add_event(profile, known_events[*event].name,
                          *event == ENGINE_SYSTEM_CALL_TIME ? "nanoseconds" : "count", known_events[*event].description,
                          1);
}
