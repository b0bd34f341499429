/* The fragment and the block that are being translated. The caller holds the engine lock. */
#pragma once

#include "engine/translate/copy_x86_64.h"
#include "engine/translate/probes.h"

extern struct plan plan;

struct builder {
    int first, end;
    uint32_t counter; /* 0 in a mode that does not count */
    int counter_step;
    bool are_flags_live_at_counter;
    bool are_flags_live_on_return;
    int flags_saved_step; /* for its return; or its end */
    bool has_probes;
    int probes_done;
    struct probe_plan probes;
    struct stolen stolen;
    enum door door;
    struct block block;
    struct note notes[PLAN_MOST_STEPS];
};

static inline const struct instruction *instruction_of(int step) {
    return &plan.steps[step].instruction;
}

static inline struct place place_of(int step) {
    struct place place = plan.start;
    place.id.address += instruction_of(step)->address - place.address;
    place.id.context = mode_context(plan.mode);
    place.address = instruction_of(step)->address;
    return place;
}

/* Only a request is longer, and it ends its block. */
static inline uint8_t noted_length(int step) {
    uint8_t length = instruction_of(step)->shape.length;
    return length < LONGEST_INSTRUCTION ? length : LONGEST_INSTRUCTION;
}
