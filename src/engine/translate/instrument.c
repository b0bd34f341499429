#include "engine/translate/instrument.h"

#include "engine/simulate/irregular.h"
#include "engine/simulate/state.h"
#include "engine/translate/liveness.h"
#include "engine/translate/sequences_x86_64.h"
#include "engine/translate/simulation_x86_64.h"

static struct emitter *const e = &hot_code;

static void log_instructions(const struct builder *builder) {
    int most = builder->has_probes ? ENGINE_SPAN_TRAITS : ENGINE_SPAN_INSTRUCTIONS;
    for (int first = builder->first; first < builder->end; first += most) {
        struct engine_record record = {ENGINE_RECORD_SPAN, .counter = builder->counter};
        for (int index = 0; index < most && first + index < builder->end; index++) {
            record.lengths |= (uint64_t)noted_length(first + index) << (4 * index);
            if (!builder->has_probes)
                continue;
            record.traits |= (uint64_t)builder->probes.traits[first - builder->first + index] << (8 * index);
            record.miss_counter = record.miss_counter ?: builder->probes.miss_counters[first - builder->first + index];
        }
        counters_log(place_of(first).id, record);
    }
}

static bool are_flags_live_before_last(const struct builder *builder) {
    const struct instruction *last = instruction_of(builder->end - 1);
    if (last->shape.kind == INSTRUCTION_RETURN)
        return false; /* they will have been saved */
    if (last->shape.kind == INSTRUCTION_CALL && !instruction_reads_own_address(last))
        return flags_are_live(plan.start.region, instruction_target(last), builder->are_flags_live_on_return);
    return flags_are_live(plan.start.region, last->address, true);
}

/* inc is the shortest counter, and can go wherever the flags are dead. It leaves the carry flag alone. */
static void place_counter(struct builder *builder) {
    for (int step = builder->first; step < builder->end; step++) {
        const struct shape *shape = &instruction_of(step)->shape;
        if ((shape->flags_replaced & FLAG_OTHERS) && !(shape->flags_read & FLAG_OTHERS)) {
            builder->counter_step = step;
            return;
        }
    }
    builder->are_flags_live_at_counter = are_flags_live_before_last(builder);
    builder->counter_step = builder->are_flags_live_at_counter ? builder->first : builder->end - 1;
}

static unsigned flags_live_before_last(const struct builder *builder) {
    const struct instruction *last = instruction_of(builder->end - 1);
    if (last->shape.kind == INSTRUCTION_CALL)
        return are_flags_live_before_last(builder) ? FLAG_ALL : 0;
    unsigned live = last->shape.flags_read;
    for (unsigned flags = FLAG_CARRY; flags <= FLAG_OTHERS; flags <<= 1)
        if (!(live & flags) && some_flags_are_live(plan.start.region, last->address, flags))
            live |= flags;
    return live;
}

/* A block that can only be reached from the instruction before it need not fetch their line again. */
static bool relies_on_fetched_line(int first) {
    return first && !plan.steps[first].is_target && counts_events(ENGINE_CACHE_EVENTS) &&
           instruction_of(first - 1)->shape.kind <= INSTRUCTION_RCX_BRANCH &&
           instruction_of(first)->address % run_settings.caches[ENGINE_I1].line;
}

static void plan_probes(struct builder *builder) {
    /* A return saves the flags anyway, and may as well do so as soon as they are final. */
    while (builder->flags_saved_step < builder->end && builder->flags_saved_step > builder->first) {
        const struct shape *shape = &instruction_of(builder->flags_saved_step - 1)->shape;
        if (shape->changes_flags || shape->flags_read)
            break;
        builder->flags_saved_step--;
    }
    probes_plan(&builder->probes, &(struct probe_request){
                                      .steps = &plan.steps[builder->first],
                                      .step_count = builder->end - builder->first,
                                      .mode = plan.mode,
                                      .is_line_fetched = relies_on_fetched_line(builder->first),
                                      .flags_saved_step = builder->flags_saved_step - builder->first,
                                      .flags_live_before_last = flags_live_before_last(builder),
                                  });
    builder->probes_done = 0;
    builder->counter_step = builder->first + builder->probes.first_point;
}

static void emit_counter(struct builder *builder) {
    restore_total(e, &builder->stolen);
    emit_count(e, builder->counter, builder->are_flags_live_at_counter);
    emit_add_to_total(e, (uint32_t)(builder->end - builder->first), builder->are_flags_live_at_counter);
    if (builder->are_flags_live_at_counter)
        builder->stolen.in_r10 = 0;
    builder->block.counter_end = (uint16_t)(code_offset(e->at) - builder->block.code);
}

/* What has been planned for the point before a step. */
static void emit_point(struct builder *builder, int step) {
    const struct probe_plan *probes = &builder->probes;
    int point = step - builder->first, first = builder->probes_done, steps = builder->end - builder->first;
    while (builder->probes_done < probes->probe_count && probes->probes[builder->probes_done].point == point)
        builder->probes_done++;
    int count = builder->probes_done - first;
    if (!count && step != builder->counter_step)
        return;
    restore_total(e, &builder->stolen);
    builder->stolen.in_r10 = 0;
    bool saves_flags = count && probes->are_flags_live[point];
    if (saves_flags)
        emit_save_flags(e);
    builder->are_flags_live_at_counter = probes->are_flags_live[point] && !saves_flags;
    if (step == builder->counter_step && builder->counter) {
        emit_counter(builder);
        emit_add_traits(probes, steps, builder->are_flags_live_at_counter);
    }
    emit_probes(&probes->probes[first], count);
    if (saves_flags)
        emit_restore_flags(e);
}

/* Every loop has a step that does not go forward. */
static bool may_close_loop(const struct instruction *instruction) {
    switch (instruction->shape.kind) {
    case INSTRUCTION_BRANCH:
    case INSTRUCTION_RCX_BRANCH:
    case INSTRUCTION_CALL:
    case INSTRUCTION_JUMP:
    case INSTRUCTION_TRANSACTION:
        return instruction_target(instruction) <= instruction->address;
    default:
        return instruction->shape.kind == INSTRUCTION_INDIRECT_CALL ||
               instruction->shape.kind == INSTRUCTION_INDIRECT_JUMP;
    }
}

static bool counts_jump(const struct builder *builder, int step) {
    return run_settings.counts_jumps && builder->counter &&
           plan_is_local(&plan, instruction_target(instruction_of(step)));
}

static void log_jump(struct builder *builder, int step, uint32_t untaken) {
    struct code_id site = place_of(step).id;
    counters_log_jump(builder->counter, untaken, site,
                      site.address + instruction_target(instruction_of(step)) - instruction_of(step)->address);
    builder->block.counts_jump = true;
}

void instrument_untaken(struct builder *builder, int step) {
    if (!counts_jump(builder, step))
        return;
    uint32_t counter = counter_for_other();
    log_jump(builder, step, counter);
    emit_count(e, counter, some_flags_are_live(plan.start.region, instruction_end(instruction_of(step)), FLAG_OTHERS));
}

enum x86_condition instrument_branch(const struct builder *builder, int step, enum x86_condition condition) {
    const struct instruction *instruction = instruction_of(step);
    if (!mode_simulates(plan.mode, ENGINE_BRANCH_EVENTS))
        return condition;
    bool keeps_flags = condition >= X86_ALWAYS ||
                       some_flags_are_live(plan.start.region, instruction_end(instruction), FLAG_ALL) ||
                       some_flags_are_live(plan.start.region, instruction_target(instruction), FLAG_ALL);
    if (keeps_flags)
        emit_save_flags(e);
    emit_predict_branch(instruction->address, condition, builder->probes.misprediction_counter);
    if (!keeps_flags)
        return emit_recall_outcome();
    emit_restore_flags(e);
    return condition;
}

static void leave_to_simulate(struct builder *builder, int step) {
    restore_total(e, &builder->stolen);
    builder->stolen.in_r10 = 0;
    x86_open_jump(e, X86_ALWAYS);
    exit_attach(
        e, (struct exit){EXIT_SIMULATE, .site = irregular_add(instruction_of(step), place_of(step).id, plan.mode)});
}

void instrument_repeated(struct builder *builder, int step, struct note *note) {
    const struct instruction *instruction = instruction_of(step);
    bool is_simulated = mode_simulates(plan.mode, ENGINE_CACHE_EVENTS | ENGINE_BRANCH_EVENTS);
    note->is_repeated = builder->counter || is_simulated;
    builder->stolen.in_r10 = 0;
    if (note->is_repeated)
        emit_before_repeat(e);
    copy_instruction(e, &builder->stolen, instruction, note);
    if (is_simulated)
        leave_to_simulate(builder, step);
    if (is_simulated || !builder->counter)
        return;
    uint32_t counter = counter_for_other();
    counters_log_extra(counter, place_of(step).id, 1);
    emit_after_repeat(e, counter, instruction->shape.condition, instruction->shape.has_short_addresses ? DWORD : QWORD);
}

void instrument_block(struct builder *builder) {
    const struct instruction *last = instruction_of(builder->end - 1);
    builder->flags_saved_step = last->shape.kind == INSTRUCTION_RETURN ? builder->end - 1 : builder->end;
    builder->has_probes = mode_has_probes(plan.mode);
    if (builder->has_probes)
        plan_probes(builder);
    else if (builder->counter)
        place_counter(builder);
    if (builder->counter)
        log_instructions(builder);
    else if (may_close_loop(last))
        emit_poll(e);
    builder->door = builder->has_probes && relies_on_fetched_line(builder->first) ? DOOR_NONE : DOOR_BODY;
}

void instrument_step(struct builder *builder, int step) {
    if (step == builder->flags_saved_step) {
        builder->stolen.in_r10 = 0;
        emit_save_flags(e);
    }
    if (builder->has_probes)
        emit_point(builder, step);
    else if (builder->counter && step == builder->counter_step)
        emit_counter(builder);
    if (instruction_of(step)->shape.lanes.count && mode_simulates(plan.mode, ENGINE_CACHE_EVENTS))
        leave_to_simulate(builder, step);
}

void instrument_jump(struct builder *builder, int step) {
    if (counts_jump(builder, step))
        log_jump(builder, step, 0);
}
