#include "engine/translate/transfer.h"

#include "engine/cache/blocks.h"
#include "engine/cache/landmarks.h"
#include "engine/simulate/state.h"
#include "engine/translate/copy_x86_64.h"
#include "engine/translate/fragment.h"
#include "engine/translate/liveness.h"
#include "engine/translate/plt.h"
#include "engine/translate/sequences_x86_64.h"
#include "engine/translate/simulation_x86_64.h"

static struct emitter *const e = &hot_code;
static uint32_t resolver_function;

bool transfer_is_resolver(uint32_t function) {
    return function == resolver_function;
}

struct site transfer_site(const struct place *place, enum site_kind kind, run_mode mode) {
    return (struct site){.address = place->address,
                         .id = {place->id.object, place->id.address, mode_context(mode)},
                         .function = place->function,
                         .kind = kind,
                         .mode = mode,
                         .are_flags_live_on_return = true};
}

void transfer_link(enum x86_condition condition, uintptr_t target, run_mode mode) {
    const struct block *block = block_find(target, DOOR_BODY, mode);
    if (block) {
        x86_jump(e, condition, code_address(block->code));
    } else {
        x86_open_jump(e, condition);
        exit_attach(e, (struct exit){EXIT_JUMP, mode, .target = target});
    }
}

/* Live flags have been saved. */
static uint32_t push_frame(struct edge *edge, uintptr_t target, bool are_flags_live) {
    if (are_flags_live) {
        emit_open_edge(e, edge, false);
        emit_restore_flags(e);
    }
    emit_switch_to_shadow_stack(e);
    if (!are_flags_live)
        emit_open_edge(e, edge, true);
    x86_open_call(e);
    const struct block *entry = block_find(target, DOOR_FRAME, edge->callee_mode);
    if (entry)
        x86_patch_displacement(e->at, code_address(entry->code));
    else
        exit_attach(e, (struct exit){EXIT_CALL, edge->callee_mode, .target = target});
    return edge_add(edge);
}

static uint32_t emit_call(const struct site *site, struct edge *edge, uintptr_t target, bool are_flags_live) {
    are_flags_live &= edge->accounts[0].cost || edge->accounts[1].cost;
    if (are_flags_live)
        emit_save_flags(e);
    uint32_t index = push_frame(edge, target, are_flags_live);
    if (edge->kind == EDGE_LAZY_BINDING) {
        emit_odd_return(e);
        return index;
    }
    emit_check_return(e, site->return_address);
    emit_close_edge(e, edge, false);
    if (site->are_flags_live_on_return)
        emit_restore_flags(e);
    return index;
}

/* A tail jump needs a frame only to open its callee. One that finds it open leaves no trace, so that a chain of tail
 * calls takes at most one frame for each function. */
static uint32_t emit_tail_jump(struct edge *edge, uintptr_t target, bool are_flags_live, bool counts_only_openings) {
    if (are_flags_live)
        emit_save_flags(e);
    emit_test_open(e, edge->accounts[1].activations ?: edge->function);
    if (are_flags_live) {
        uint8_t *closed = x86_skip(e, X86_BRANCH_SHORT + X86_IF_EQUAL);
        emit_restore_flags(e);
        transfer_link(X86_ALWAYS, target, edge->callee_mode);
        x86_land(e, closed);
    } else {
        transfer_link(X86_IF_NOT_EQUAL, target, edge->callee_mode);
    }
    if (counts_only_openings && edge->count)
        emit_count(e, edge->count, false);
    uint32_t index = push_frame(edge, target, are_flags_live);
    emit_close_edge(e, edge, true);
    emit_return_again(e);
    return index;
}

void transfer_indirect(const struct site *site) {
    struct lookup_route route;
    struct site *added = lookup_site(lookup_add_site(site, &route));
    added->lookup = code_offset(e->at);
    emit_table_jump(e, route);
    added->after = code_offset(e->at);
}

/* The stub's instructions themselves are counted where it lands. */
static void simulate_plt_stub(struct site *site, const struct plt_path *path) {
    static struct probe_plan plan;
    int count = (int)path->instruction_count;
    probes_plan(&plan, &(struct probe_request){path->steps, count, site->mode, .flags_saved_step = 0});
    if (mode_counts(site->mode)) {
        uint32_t counter = counter_for_other();
        for (int step = 0; step < count; step++)
            if (plan.traits[step])
                counters_log(site->id, (struct engine_record){ENGINE_RECORD_EXTRA, counter,
                                                              .miss_counter = plan.miss_counters[step],
                                                              .traits = plan.traits[step]});
        emit_count(e, counter, false);
        emit_add_traits(&plan, count, false);
    }
    emit_probes(plan.probes, plan.probe_count);
    site->predicted = counts_events(ENGINE_BRANCH_EVENTS) ? path->steps[count - 1].instruction.address : 0;
    site->misprediction_counter = plan.misprediction_counter;
}

static void fold_plt_stub(const struct site *site, const struct plt_path *path) {
    struct stolen stolen = {0};
    struct note unused = {0};
    struct site folded = *site;
    if (mode_has_probes(site->mode))
        simulate_plt_stub(&folded, path);
    for (unsigned index = 0; index < path->instruction_count; index++)
        if (path->steps[index].instruction.shape.plt_role == PLT_ARGUMENT)
            copy_instruction(e, &stolen, &path->steps[index].instruction, &unused);
    emit_spill(e, RCX);
    copy_branch_target(e, &stolen, &path->steps[path->instruction_count - 1].instruction, &unused);

    /* Once the symbol is bound the waiting site tries again, and counts its own share of the stub then. */
    folded.stub_instructions = path->instruction_count + (path->is_lazy ? 0 : site->stub_instructions);
    if (path->is_lazy)
        folded.kind = SITE_LAZY_BINDING;
    transfer_indirect(&folded);
}

static uint32_t count_here(const struct site *site, bool are_flags_live) {
    uint32_t counter = counter_for_other();
    emit_count(e, counter, are_flags_live);
    if (site->stub_instructions && mode_counts(site->mode)) {
        counters_log_extra(counter, site->id, site->stub_instructions);
        emit_add_to_total(e, site->stub_instructions, are_flags_live);
    }
    return counter;
}

static bool is_plain_jump(const struct site *site, const struct place *target) {
    return site->kind != SITE_CALL && site->kind != SITE_LAZY_BINDING && site->function == target->function;
}

static bool is_watched(const struct site *site, const struct place *target) {
    return site->kind != SITE_LAZY_BINDING && (run_settings.has_contexts || (target->roles & ~ENGINE_RANGE_CHOSEN));
}

static void leave(enum exit_kind kind, const struct site *site, uintptr_t target) {
    x86_open_jump(e, X86_ALWAYS);
    exit_attach(e, (struct exit){kind, .site = site->address, target});
}

uint32_t transfer_direct(const struct site *site, const struct place *target, uint32_t counter, bool is_same_region) {
    struct plt_path path;
    if (!is_same_region) {
        emit_spill(e, RCX);
        x86_constant(e, R10, target->address);
        transfer_indirect(site);
        return 0;
    }
    /* Lazy binding needs a site that can look its target up again. */
    if (plt_trace(target, &path) && (!path.is_lazy || site->bound_site)) {
        fold_plt_stub(site, &path);
        return 0;
    }
    if (is_plain_jump(site, target) || is_watched(site, target)) {
        if (site->stub_instructions && mode_counts(site->mode))
            count_here(site, false);
        if (is_plain_jump(site, target))
            transfer_link(X86_ALWAYS, target->address, site->mode);
        else
            leave(site->kind == SITE_CALL ? EXIT_WATCHED_CALL : EXIT_WATCHED_JUMP, site, target->address);
        return 0;
    }

    bool are_flags_live =
        !site->stub_instructions && flags_are_live(target->region, target->address, site->are_flags_live_on_return);
    /* A jump into the middle of an open function is a way back, as from a cold part that has no symbol. */
    bool is_call = site->kind == SITE_CALL || site->kind == SITE_LAZY_BINDING;
    bool counts_only_openings = !is_call && !target->is_entry && !site->stub_instructions;
    run_mode callee_mode = site->mode | (target->roles & ENGINE_RANGE_CHOSEN ? MODE_IN_CHOSEN : 0);
    bool is_counted = run_settings.counts_only_calls || mode_counts(site->mode) || mode_counts(callee_mode);
    struct edge edge = {
        .callee_mode = callee_mode,
        .always_leaves = site->kind == SITE_LAZY_BINDING,
        .has_return_address = site->kind == SITE_CALL,
        .kind = site->kind == SITE_LAZY_BINDING      ? EDGE_LAZY_BINDING
                : site->function == target->function ? EDGE_SELF_CALL
                                                     : EDGE_CALL,
        .function = target->function,
        .count = !is_counted            ? 0
                 : counts_only_openings ? counter_for_other()
                 : counter              ? counter
                                        : count_here(site, are_flags_live),
        .bound_site = site->bound_site,
        .site = site->id,
        .target = target->id,
    };
    /* A sampled stack has a call by its last byte. */
    if (run_settings.counts_only_calls && site->return_address)
        edge.site.address += site->return_address - 1 - site->address;
    edge_declare(&edge);
    if (site->kind == SITE_LAZY_BINDING)
        resolver_function = target->function;
    if (is_call)
        return emit_call(site, &edge, target->address, are_flags_live);
    /* With no costs to keep, a jump needs no frame. */
    if (run_settings.counts_only_calls) {
        transfer_link(X86_ALWAYS, target->address, callee_mode);
        return 0;
    }
    uint32_t index = emit_tail_jump(&edge, target->address, are_flags_live, counts_only_openings);
    return counts_only_openings ? 0 : index;
}

/* Leaves if the stack pointer compares with the top frame's in the given way. */
static void unwind_if(enum x86_condition condition, const struct site *site, uintptr_t target) {
    emit_save_flags(e);
    emit_compare_with_frame(e);
    uint8_t *still_open = x86_skip(e, X86_BRANCH_SHORT + (condition ^ 1));
    emit_restore_flags(e);
    leave(EXIT_UNWIND, site, target);
    x86_land(e, still_open);
    emit_restore_flags(e);
}

static void observe_landing(const struct site *site, const struct place *target) {
    bool counts_jump = run_settings.counts_jumps && mode_counts(site->mode) && is_plain_jump(site, target);
    if (!site->predicted && !counts_jump)
        return;
    bool are_flags_live = !site->stub_instructions && flags_are_live(target->region, target->address, true);
    if (are_flags_live)
        emit_save_flags(e);
    if (site->predicted)
        emit_predict_target(site->predicted, target->address, site->misprediction_counter);
    if (counts_jump) {
        uint32_t counter = counter_for_other();
        counters_log_jump(counter, 0, site->id, target->id.address);
        emit_count(e, counter, false);
    }
    if (are_flags_live)
        emit_restore_flags(e);
}

static void emit_landing_body(const struct site *site, const struct place *target) {
    bool is_jump_into_middle = (site->kind == SITE_JUMP || site->kind == SITE_UNWINDING_JUMP) && !target->is_entry &&
                               !target->is_plt && !site->stub_instructions;
    bool is_local = site->function == target->function;
    if (is_jump_into_middle && site->kind == SITE_UNWINDING_JUMP && !is_local) {
        leave(EXIT_UNWIND, site, target->address);
        return;
    }
    /* A jump into the middle of another function is usually a longjmp or a catch, even with no sign of it at the site.
     * Within a function, a load of the stack pointer is usually the end of a variable-length array. */
    if (is_jump_into_middle && (site->kind == SITE_UNWINDING_JUMP || !is_local))
        unwind_if(X86_IF_ABOVE, site, target->address);
    /* A tail call has its caller's stack pointer, and a new coroutine has not. */
    else if (site->kind == SITE_UNWINDING_JUMP && target->is_entry)
        unwind_if(X86_IF_NOT_EQUAL, site, target->address);
    if (is_plain_jump(site, target) && !site->stub_instructions && target->region &&
        !block_find(target->address, DOOR_BODY, site->mode)) {
        fragment_translate_here(target->address, site->mode);
        return;
    }
    transfer_direct(site, target, 0, true);
    if (site->kind == SITE_CALL)
        x86_jump(e, X86_ALWAYS, code_address(site->after));
}

const uint8_t *transfer_landing(uintptr_t *slot, uintptr_t target_address) {
    uint32_t index = lookup_site_for(slot, target_address);
    struct site site = *lookup_site(index);
    if (site.kind != SITE_LAZY_BINDING)
        site.bound_site = index;
    struct place target = place_at(target_address);

    code_ensure_room();
    const uint8_t *landing = e->at;
    landmark_add(landing, ENGINE_LANDMARK_OWN, target_address);
    emit_landing(e, &cold_code, target_address, slot);
    observe_landing(&site, &target);
    emit_landing_body(&site, &target);
    lookup_add_landing(target.region ?: region_of_no_code(), slot, landing);
    return landing;
}

const uint8_t *transfer_tail_jump(uintptr_t site_address, uintptr_t target_address, run_mode mode) {
    struct place from = place_at(site_address), target = place_at(target_address);
    struct site site = transfer_site(&from, SITE_JUMP, mode);
    code_ensure_room();
    const uint8_t *start = e->at;
    transfer_direct(&site, &target, 0, target.region == from.region);
    return start;
}
