#include "engine/translate/fragment.h"

#include "engine/cache/landmarks.h"
#include "engine/cache/versions.h"
#include "engine/simulate/state.h"
#include "engine/translate/instrument.h"
#include "engine/translate/liveness.h"
#include "engine/translate/sequences_x86_64.h"
#include "engine/translate/transfer.h"

static struct emitter *const e = &hot_code;

struct plan plan;
static uint8_t *step_code[PLAN_MOST_STEPS];    /* where the block that starts at a step is, once it is written */
static uint8_t *forward_jump[PLAN_MOST_STEPS]; /* the end of a step's jump to a later block */
static uint8_t next_version;

/* Functions that have been seen to load the stack pointer. Two coroutines may both be waiting in the same call of one,
 * so the return address does not show that its return is on another stack. */
static struct map stack_switchers;

static void emit_code_check(const struct builder *builder) {
    static uint8_t *mismatches[PLAN_MOST_STEPS * LONGEST_INSTRUCTION / 4 + 6];
    const struct instruction *first = instruction_of(builder->first);
    unsigned size = (unsigned)(instruction_end(instruction_of(builder->end - 1)) - first->address);
    emit_save_flags(e);
    unsigned count = emit_compare_code(e, instruction_bytes(first), size, mismatches);
    emit_restore_flags(e);

    while (count--)
        x86_patch_displacement(mismatches[count], cold_code.at);
    emit_restore_flags(&cold_code);
    x86_open_jump(&cold_code, X86_ALWAYS);
    exit_attach(&cold_code, (struct exit){EXIT_CODE_CHANGED, plan.mode, .site = builder->block.code, first->address});
}

static void emit_exit(enum x86_condition condition, enum exit_kind kind, int step, uintptr_t target) {
    x86_open_jump(e, condition);
    exit_attach(e, (struct exit){kind, plan.mode, .site = instruction_of(step)->address, target});
}

/* To the step's target, or to the next instruction. */
static void emit_jump(int step, enum x86_condition condition, uintptr_t target, int target_step) {
    if (target_step != PLAN_OUTSIDE && target_step > step) {
        x86_open_jump(e, condition);
        forward_jump[step] = e->at;
    } else if (target_step != PLAN_OUTSIDE) {
        x86_jump(e, condition, step_code[target_step]);
    } else if (plan_is_local(&plan, target)) {
        transfer_link(condition, target, plan.mode);
    } else {
        emit_exit(condition, EXIT_TAIL_JUMP, step, target);
    }
}

static void emit_branch(int step, enum x86_condition condition) {
    emit_jump(step, condition, instruction_target(instruction_of(step)), plan.steps[step].target_step);
}

/*     <loop or jrcxz> taken;  jmp next;  taken: jmp target;  next: */
static void emit_rcx_branch(const struct builder *builder, int step) {
    const struct instruction *instruction = instruction_of(step);
    if (instruction->shape.has_short_addresses)
        x86_byte(e, X86_ADDRESS_SIZE);
    uint8_t *taken = x86_skip(e, instruction_bytes(instruction)[instruction->shape.head_length - 1]);
    uint8_t *next = x86_skip(e, X86_JMP_SHORT);
    x86_land(e, taken);
    emit_branch(step, instrument_branch(builder, step, X86_ALWAYS));
    x86_land(e, next);
    instrument_branch(builder, step, X86_NEVER);
}

static struct site site_of(const struct builder *builder, enum site_kind kind) {
    struct place place = place_of(builder->end - 1);
    struct site site = transfer_site(&place, kind, plan.mode);
    site.return_address = instruction_end(instruction_of(builder->end - 1));
    site.are_flags_live_on_return = builder->are_flags_live_on_return;
    return site;
}

static void emit_direct(struct builder *builder, enum site_kind kind) {
    struct site site = site_of(builder, kind);
    struct place target = place_at(instruction_target(instruction_of(builder->end - 1)));
    builder->block.call_edge = transfer_direct(&site, &target, builder->counter, target.region == plan.start.region);
}

static bool follows_stack_switch(int step) {
    while (step-- > 0 && instruction_of(step)->shape.kind != INSTRUCTION_CALL)
        if (instruction_of(step)->shape.loads_stack_pointer)
            return true;
    return false;
}

static void emit_indirect(struct builder *builder, bool is_call, struct note *note) {
    int step = builder->end - 1;
    emit_spill(e, RCX);
    note->borrowed = RCX;
    copy_branch_target(e, &builder->stolen, instruction_of(step), note);
    if (is_call)
        emit_push_address(e, instruction_end(instruction_of(step)), RCX);
    restore_total(e, &builder->stolen);
    if (!is_call && transfer_is_resolver(plan.start.function)) {
        emit_exit(X86_ALWAYS, EXIT_SYMBOL_BOUND, step, 0);
        return;
    }
    struct site site = site_of(builder, is_call                      ? SITE_CALL
                                        : follows_stack_switch(step) ? SITE_UNWINDING_JUMP
                                                                     : SITE_JUMP);
    if (mode_simulates(plan.mode, ENGINE_BRANCH_EVENTS)) {
        site.predicted = site.address;
        site.misprediction_counter = builder->probes.misprediction_counter;
    }
    transfer_indirect(&site);
}

static void emit_return(const struct instruction *instruction) {
    const uint8_t *operand = instruction_bytes(instruction) + instruction->shape.head_length;
    bool has_operand = instruction->shape.length > instruction->shape.head_length;
    uint16_t argument_bytes = has_operand ? (uint16_t)(operand[0] | operand[1] << 8) : 0;
    if (map_get(&stack_switchers, plan.start.function))
        emit_check_stack(e, argument_bytes);
    if (argument_bytes)
        emit_drop_arguments(e, argument_bytes);
    emit_shadow_return(e);
}

static void emit_step(struct builder *builder, int step, struct note *note) {
    const struct instruction *instruction = instruction_of(step);
    if (instruction->shape.kind != INSTRUCTION_PLAIN)
        restore_total(e, &builder->stolen);
    instrument_step(builder, step);
    if (instruction->shape.loads_stack_pointer && plan.start.id.object != object_anonymous())
        map_set(&stack_switchers, plan.start.function, true);

    switch (instruction->shape.kind) {
    case INSTRUCTION_REPEATED:
        instrument_repeated(builder, step, note);
        break;
    case INSTRUCTION_BRANCH:
        emit_branch(step, instrument_branch(builder, step, instruction->shape.condition));
        instrument_untaken(builder, step);
        break;
    case INSTRUCTION_RCX_BRANCH:
        emit_rcx_branch(builder, step);
        instrument_untaken(builder, step);
        break;
    case INSTRUCTION_CALL:
        emit_push_address(e, instruction_end(instruction), R10);
        if (!instruction_reads_own_address(instruction))
            emit_direct(builder, SITE_CALL);
        break;
    case INSTRUCTION_JUMP:
        instrument_jump(builder, step);
        if (!plan_is_local(&plan, instruction_target(instruction)))
            emit_direct(builder, SITE_JUMP);
        else if (plan.steps[step].target_step != step + 1)
            emit_branch(step, X86_ALWAYS);
        break;
    case INSTRUCTION_INDIRECT_CALL:
    case INSTRUCTION_INDIRECT_JUMP:
        emit_indirect(builder, instruction->shape.kind == INSTRUCTION_INDIRECT_CALL, note);
        break;
    case INSTRUCTION_RETURN:
        emit_return(instruction);
        break;
    case INSTRUCTION_SYSCALL:
        emit_exit(X86_ALWAYS, EXIT_SYSCALL, step, instruction_end(instruction));
        break;
    case INSTRUCTION_REQUEST:
        emit_exit(X86_ALWAYS, EXIT_REQUEST, step, instruction_end(instruction));
        break;
    case INSTRUCTION_EMULATED:
    case INSTRUCTION_FAR_TRANSFER:
        emit_exit(X86_ALWAYS, EXIT_EMULATE, step, instruction_end(instruction));
        break;
    case INSTRUCTION_TRANSACTION:
        /* A transaction may always abort, here with no reason given. */
        x86_constant(e, RAX, 0);
        emit_branch(step, X86_ALWAYS);
        break;
    default:
        copy_instruction(e, &builder->stolen, instruction, note);
    }
}

/* Wherever rsp may not be what the program's unwinding rules expect, the code is the engine's own. */
static enum engine_landmark_kind landmark_kind(int step, const struct note *note) {
    const struct shape *shape = &instruction_of(step)->shape;
    if (shape->kind > INSTRUCTION_RCX_BRANCH)
        return ENGINE_LANDMARK_OWN;
    if (note->translated_size == shape->length)
        return ENGINE_LANDMARK_COPY;
    return shape->alters_stack ? ENGINE_LANDMARK_OWN : ENGINE_LANDMARK_REWRITTEN;
}

static void emit_block(int first, int end) {
    static struct builder builder;
    builder.first = first;
    builder.end = end;
    builder.counter = mode_counts(plan.mode) ? counter_for_block() : 0;
    builder.are_flags_live_at_counter = false;
    builder.stolen = (struct stolen){0};
    builder.block = (struct block){.code = code_offset(e->at),
                                   .address = instruction_of(first)->address,
                                   .id = place_of(first).id,
                                   .instruction_count = (uint8_t)(end - first),
                                   .version = next_version,
                                   .mode = plan.mode};
    const struct instruction *last = instruction_of(end - 1);
    bool is_call = last->shape.kind == INSTRUCTION_CALL || last->shape.kind == INSTRUCTION_INDIRECT_CALL;
    builder.are_flags_live_on_return = !is_call || flags_are_live(plan.start.region, instruction_end(last), true);
    step_code[first] = e->at;

    instrument_block(&builder);
    if (region_is_volatile(plan.start.region))
        emit_code_check(&builder);
    builder.block.body_start = (uint16_t)(e->at - step_code[first]);
    if (builder.block.body_start)
        landmark_add(step_code[first],
                     region_is_volatile(plan.start.region) ? ENGINE_LANDMARK_OWN : ENGINE_LANDMARK_REWRITTEN,
                     builder.block.address);
    for (int step = first; step < end; step++) {
        const uint8_t *start = e->at;
        struct note *note = &builder.notes[step - first];
        *note = (struct note){.length = noted_length(step),
                              .traits = builder.has_probes ? builder.probes.traits[step - first] : 0};
        forward_jump[step] = NULL;
        emit_step(&builder, step, note);
        note->translated_size = (uint16_t)(e->at - start);
        if (note->translated_size)
            landmark_add(start, landmark_kind(step, note), instruction_of(step)->address);
    }
    restore_total(e, &builder.stolen);
    block_add(plan.start.region, builder.door, builder.block, builder.notes);
}

/* The engine looks at the bytes again each time, and reports them. */
static void emit_untranslatable(void) {
    emit_exit(X86_ALWAYS, EXIT_UNTRANSLATABLE, 0, plan.start.address);
}

void fragment_translate_here(uintptr_t address, run_mode mode) {
    code_ensure_room();
    plan_fragment(&plan, address, mode);
    int last = plan.step_count - 1;
    if (instruction_of(last)->shape.kind >= INSTRUCTION_UNSUPPORTED) {
        emit_untranslatable();
        return;
    }
    for (int first = 0, end = 1; end <= plan.step_count; end++)
        if (end == plan.step_count || plan.steps[end].starts_block) {
            emit_block(first, end);
            first = end;
        }
    if (instruction_of(last)->shape.kind < INSTRUCTION_JUMP)
        emit_jump(last, X86_ALWAYS, instruction_end(instruction_of(last)), PLAN_OUTSIDE);
    for (int step = 0; step <= last; step++)
        if (forward_jump[step])
            x86_patch_displacement(forward_jump[step], step_code[plan.steps[step].target_step]);
}

const uint8_t *fragment_for(uintptr_t address, enum door door, run_mode mode) {
    const struct block *block = block_find(address, door, mode);
    if (block)
        return code_address(block->code);
    struct region *region = region_at(address);
    if (!region)
        return NULL;
    code_ensure_room();
    const uint8_t *start = e->at;
    if (door == DOOR_FRAME) {
        block_add(region, DOOR_FRAME, (struct block){.code = code_offset(start), .address = address, .mode = mode},
                  NULL);
        emit_frame_entry(e);
        block = block_find(address, DOOR_BODY, mode);
    }
    if (block)
        x86_jump(e, X86_ALWAYS, code_address(block->code));
    else
        fragment_translate_here(address, mode);
    return start;
}

const uint8_t *fragment_replace(uintptr_t address, uint32_t stale_code, run_mode mode) {
    enum { MOST_VERSIONS = 32 };
    const struct block *latest = block_find(address, DOOR_BODY, mode);
    if (!latest || latest->code != stale_code)
        return fragment_for(address, DOOR_BODY, mode);
    if (latest->version == MOST_VERSIONS)
        versions_unlink(address);
    const uint8_t *start = e->at;
    next_version = latest->version % MOST_VERSIONS + 1;
    fragment_translate_here(address, mode);
    next_version = 0;
    return start;
}
