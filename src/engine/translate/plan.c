#include "engine/translate/plan.h"

#include "engine/cache/blocks.h"
#include "engine/thread.h"

bool plan_is_local(const struct plan *plan, uintptr_t address) {
    if (address >= plan->start.address && address < plan->start.run_end)
        return true;
    struct place place = place_at(address);
    return place.region == plan->start.region && place.function == plan->start.function;
}

bool instruction_reads_own_address(const struct instruction *instruction) {
    return instruction_target(instruction) == instruction_end(instruction);
}

static int find_step(const struct plan *plan, uintptr_t address) {
    for (int index = 0; index < plan->step_count; index++)
        if (plan->steps[index].instruction.address == address)
            return index;
    return PLAN_OUTSIDE;
}

/* An instruction may straddle two mappings. */
static uintptr_t readable_end(const struct region *region) {
    return region_at(region->end) ? region->end + LONGEST_INSTRUCTION : region->end;
}

/* The instructions after such a store must be checked again. A stack is not code, unless the code is on it. */
static bool may_rewrite_code(const struct region *region, const struct instruction *instruction) {
    const struct shape *shape = &instruction->shape;
    if (!region_is_volatile(region) || !shape->writes_memory)
        return false;
    uintptr_t stack_pointer = current_thread()->context.registers[RSP];
    return !shape->writes_only_stack || (stack_pointer >= region->start && stack_pointer < region->end);
}

static void choose_steps(struct plan *plan) {
    const struct region *region = plan->start.region;
    uintptr_t address = plan->start.address, limit = readable_end(region);
    bool starts_block = true;
    while (plan->step_count < PLAN_MOST_STEPS && address < plan->start.run_end) {
        if (starts_block && plan->step_count &&
            (region_is_volatile(region) || block_find(address, DOOR_BODY, plan->mode)))
            return;
        struct instruction instruction = decode(address, limit);
        enum instruction_kind kind = instruction.shape.kind;
        if (kind >= INSTRUCTION_UNSUPPORTED && plan->step_count)
            return;
        plan->steps[plan->step_count++] = (struct step){instruction, PLAN_OUTSIDE, starts_block, false};
        starts_block = kind > INSTRUCTION_REPEATED || may_rewrite_code(region, &instruction);
        address = instruction_end(&instruction);
        /* Following a forward jump saves it, and keeps the steps in order of address. */
        if (kind == INSTRUCTION_JUMP && instruction_target(&instruction) >= address)
            address = instruction_target(&instruction);
        else if (kind >= INSTRUCTION_TRAP)
            return;
    }
}

static void connect_steps(struct plan *plan) {
    uintptr_t last = plan->steps[plan->step_count - 1].instruction.address;
    for (int index = 0; index < plan->step_count; index++) {
        struct step *step = &plan->steps[index];
        enum instruction_kind kind = step->instruction.shape.kind;
        if (kind != INSTRUCTION_BRANCH && kind != INSTRUCTION_RCX_BRANCH && kind != INSTRUCTION_JUMP)
            continue;
        uintptr_t target = instruction_target(&step->instruction);
        if (target < plan->start.address || target > last)
            continue;
        step->target_step = find_step(plan, target);
        if (step->target_step != PLAN_OUTSIDE) {
            plan->steps[step->target_step].starts_block = true;
            plan->steps[step->target_step].is_target = true;
        }
    }
}

void plan_fragment(struct plan *plan, uintptr_t address, run_mode mode) {
    plan->mode = mode;
    plan->start = place_at(address);
    plan->step_count = 0;
    choose_steps(plan);
    connect_steps(plan);
}
