/* The events that a run counts. Its costs are vectors with one column for each, in the engine's order. */
#pragma once

#include "engine/events.h"
#include "profile/profile.h"

struct event_set {
    uint32_t count;
    uint8_t events[ENGINE_EVENTS];  /* by column */
    uint8_t columns[ENGINE_EVENTS]; /* by event; 0 for one that is off */
    uint8_t traits;                 /* those whose events are on */
};

/* `bits` has one for each event that is on, beside Ir. */
struct event_set event_set_of(uint32_t bits);

/* The profile must have no events yet, so that a column is an event's id. */
void event_set_declare(const struct event_set *set, struct profile *profile);
