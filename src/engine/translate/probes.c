#include "engine/translate/probes.h"

#include "engine/simulate/state.h"

struct planner {
    struct probe_plan *plan;
    const struct probe_request *request;
    int earliest;   /* the point of the latest probe */
    int unplaced;   /* the first of the probes that wait for the next one's point */
    uintptr_t line; /* the one last fetched */
};

bool mode_has_probes(run_mode mode) {
    return mode_simulates(mode, ENGINE_CACHE_EVENTS | ENGINE_BRANCH_EVENTS | ENGINE_BUS_EVENTS);
}

static const struct instruction *instruction_at(const struct planner *planner, int step) {
    return &planner->request->steps[step].instruction;
}

static void find_live_flags(const struct planner *planner) {
    const struct probe_request *request = planner->request;
    unsigned live = request->flags_live_before_last;
    for (int step = request->step_count - 1; step >= 0; step--) {
        const struct shape *shape = &instruction_at(planner, step)->shape;
        if (step < request->step_count - 1)
            live = (live & ~(unsigned)shape->flags_replaced) | shape->flags_read;
        planner->plan->are_flags_live[step] = live && step < request->flags_saved_step;
    }
}

/* The first from here at which the flags are dead, or else this one. */
static int choose_point(const struct planner *planner, int first, int last) {
    if (planner->unplaced && first == planner->earliest)
        return first;
    for (int point = first; point <= last; point++)
        if (!planner->plan->are_flags_live[point])
            return point;
    return first;
}

static void place_waiting(struct planner *planner, int point) {
    while (planner->unplaced < planner->plan->probe_count)
        planner->plan->probes[planner->unplaced++].point = (uint8_t)point;
    planner->earliest = point;
}

static void place_waiting_by(struct planner *planner, int step) {
    if (planner->unplaced < planner->plan->probe_count)
        place_waiting(planner, choose_point(planner, planner->earliest, step));
}

static bool keeps_address_known(const struct instruction *instruction, struct address address) {
    unsigned written = instruction->shape.registers_written & ~(instruction_stack_step(instruction) ? 1U << RSP : 0);
    return !(written & (1U << address.base | 1U << address.index));
}

static void add(struct planner *planner, struct probe probe) {
    planner->plan->probes[planner->plan->probe_count++] = probe;
}

static void add_access(struct planner *planner, int step, struct probe probe) {
    int first = step;
    while (first > planner->earliest && keeps_address_known(instruction_at(planner, first - 1), probe.address))
        first--;
    int point = choose_point(planner, first, step);
    for (int between = point; between < step && probe.address.base == RSP; between++)
        probe.address.displacement += (uintptr_t)instruction_stack_step(instruction_at(planner, between));
    add(planner, probe);
    place_waiting(planner, point);
}

static uint32_t add_trait(const struct planner *planner, int step, unsigned trait, int miss_counters) {
    uint32_t first = 0;
    planner->plan->traits[step] |= (uint8_t)trait;
    if (mode_counts(planner->request->mode) && miss_counters)
        first = counters_for_other((uint32_t)miss_counters);
    planner->plan->miss_counters[step] = planner->plan->miss_counters[step] ?: first;
    return first;
}

static void plan_fetch(struct planner *planner, int step) {
    const struct instruction *instruction = instruction_at(planner, step);
    /* A request is longer than the shortest line. */
    uint8_t length = instruction->shape.length < LONGEST_INSTRUCTION ? instruction->shape.length : LONGEST_INSTRUCTION;
    uintptr_t first = instruction->address >> simulation.line_bits[ENGINE_I1];
    uintptr_t last = (instruction->address + length - 1) >> simulation.line_bits[ENGINE_I1];
    if (first != planner->line || last != first)
        add(planner, (struct probe){{.displacement = instruction->address},
                                    add_trait(planner, step, ENGINE_FETCHES, 2),
                                    first == planner->line ? PROBE_FETCH_END : PROBE_FETCH,
                                    .size = length});
    planner->line = last;
}

static void plan_accesses(struct planner *planner, int step) {
    const struct instruction *instruction = instruction_at(planner, step);
    uint32_t counter = 0;
    for (unsigned index = 0; index < instruction->shape.access_count; index++) {
        struct access access = instruction->shape.accesses[index];
        if (!access.is_write && index)
            add_trait(planner, step, ENGINE_READS_AGAIN, 0);
        else
            counter = add_trait(planner, step, access.is_write ? ENGINE_WRITES : ENGINE_READS, 2);
        uint8_t size = access.size < simulation.longest_access ? access.size : (uint8_t)simulation.longest_access;
        add_access(planner, step,
                   (struct probe){address_of_access(instruction, index), counter,
                                  access.is_write ? PROBE_WRITE : PROBE_READ, .size = size});
    }
}

static void plan_branches(struct planner *planner, int step) {
    const struct instruction *instruction = instruction_at(planner, step);
    enum instruction_kind kind = instruction->shape.kind;
    if (instruction->shape.may_retry)
        add(planner, (struct probe){{.displacement = instruction->address},
                                    add_trait(planner, step, ENGINE_BRANCHES, 1),
                                    .kind = PROBE_LOCK});
    else if (kind == INSTRUCTION_BRANCH || kind == INSTRUCTION_RCX_BRANCH)
        planner->plan->misprediction_counter = add_trait(planner, step, ENGINE_BRANCHES, 1);
    else if (kind == INSTRUCTION_INDIRECT_CALL || kind == INSTRUCTION_INDIRECT_JUMP)
        planner->plan->misprediction_counter = add_trait(planner, step, ENGINE_JUMPS_INDIRECTLY, 1);
}

static void plan_step(struct planner *planner, int step) {
    const struct shape *shape = &instruction_at(planner, step)->shape;
    planner->plan->traits[step] = shape->is_locked && counts_events(ENGINE_BUS_EVENTS) ? ENGINE_LOCKS : 0;
    planner->plan->miss_counters[step] = 0;
    if (counts_events(ENGINE_CACHE_EVENTS))
        plan_fetch(planner, step);
    if (is_irregular(shape)) {
        place_waiting_by(planner, step);
        planner->earliest = step + 1;
        return;
    }
    if (counts_events(ENGINE_CACHE_EVENTS))
        plan_accesses(planner, step);
    if (counts_events(ENGINE_BRANCH_EVENTS))
        plan_branches(planner, step);
}

void probes_plan(struct probe_plan *plan, const struct probe_request *request) {
    struct planner planner = {plan, request, .line = UINTPTR_MAX};
    if (request->is_line_fetched)
        planner.line = (request->steps->instruction.address - 1) >> simulation.line_bits[ENGINE_I1];
    plan->probe_count = 0;
    plan->misprediction_counter = 0;
    find_live_flags(&planner);
    int last = request->step_count - 1;
    for (int step = 0; step <= last; step++)
        plan_step(&planner, step);
    place_waiting_by(&planner, last);
    planner.unplaced = 0;
    plan->first_point = plan->probe_count ? plan->probes[0].point : choose_point(&planner, 0, last);
}
