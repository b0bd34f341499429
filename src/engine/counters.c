#include "engine/counters.h"

#include "engine/calls/contexts.h"
#include "engine/runtime/failure.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/map.h"
#include "engine/runtime/memory.h"
#include "engine/switches.h"

#include <sys/mman.h>

static uint64_t capacity;
static struct engine_log *shared_log;
static uint32_t next_other = ENGINE_HEADER_COUNTERS, next_block;

uint64_t counters_capacity(void) {
    return capacity;
}

void counters_map_file(void *address, size_t size, int file) {
    int flags = MAP_FIXED | MAP_NORESERVE | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
    long result = LINUX(SYS_mmap, address, size, PROT_READ | PROT_WRITE, flags, file, 0);
    if (linux_failed(result))
        engine_fail((int)-result, "the engine cannot map its counters");
    /* A core dump would fill in every page. */
    LINUX(SYS_madvise, address, size, MADV_DONTDUMP);
    if (file >= 0)
        LINUX(SYS_close, file);
}

static void map_log(int log_file) {
    counters_map_file(shared_log, engine_log_size(capacity), log_file);
    shared_log->pid = (int)LINUX(SYS_getpid);
    shared_log->parent_pid = (int)LINUX(SYS_getppid);
    shared_log->other_counters_end = next_other;
    shared_log->block_counters_end = next_block;
}

/* Kept privately as well: after a fork, the shared one belongs to the parent. */
static uint64_t record_count, landmark_count;

struct engine_settings run_settings;

uint32_t counters_resume_count(void) {
    return __atomic_load_n(&shared_log->resume_count, __ATOMIC_SEQ_CST);
}

void counters_init(uint64_t given_capacity, int log_file) {
    capacity = given_capacity;
    next_block = (uint32_t)capacity;
    shared_log = memory_reserve(engine_log_size(capacity), PROT_NONE);
    map_log(log_file);
    run_settings = shared_log->settings;
}

void counters_survive_fork(int log_file) {
    struct engine_layout layout = shared_log->layout;
    map_log(log_file);
    shared_log->layout = layout;
    shared_log->record_count = record_count;
    shared_log->landmark_count = landmark_count;
}

void counters_set_ended(bool has_ended) {
    /* A vfork child shares the log, but its end is not the image's. */
    if (shared_log && shared_log->pid == LINUX(SYS_getpid))
        shared_log->has_ended = has_ended;
}

void counters_set_executing(bool is_executing) {
    counters_set_ended(is_executing);
    if (shared_log && shared_log->pid == LINUX(SYS_getpid))
        shared_log->is_executing = is_executing;
}

uint32_t counter_for_block(void) {
    if (next_block == 2 * capacity)
        engine_fail_full("block counters");
    shared_log->block_counters_end = next_block + 1;
    return next_block++;
}

uint32_t counters_for_other(uint32_t count) {
    if (next_other + count > capacity)
        engine_fail_full("call counters");
    shared_log->other_counters_end = next_other += count;
    return next_other - count;
}

uint32_t counters_log(struct code_id place, struct engine_record record) {
    if (record_count == engine_record_limit(capacity))
        engine_fail_full("code");
    record.object = place.object->id;
    record.address = place.address;
    record.context = place.context;
    shared_log->records[record_count++] = record;
    __atomic_store_n(&shared_log->record_count, record_count, __ATOMIC_RELEASE);
    return (uint32_t)record_count;
}

void counters_log_landmark(struct engine_landmark landmark) {
    if (landmark_count == engine_landmark_limit(capacity))
        engine_fail_full("code");
    engine_landmarks(shared_log, capacity)[landmark_count++] = landmark;
    __atomic_store_n(&shared_log->landmark_count, landmark_count, __ATOMIC_RELEASE);
}

void counters_log_layout(struct engine_layout layout) {
    shared_log->layout = layout;
}

void counters_log_extra(uint32_t counter, struct code_id place, uint64_t weight) {
    counters_log(place, (struct engine_record){ENGINE_RECORD_EXTRA, counter, .weight = weight});
}

void counters_log_jump(uint32_t executed, uint32_t untaken, struct code_id site, uint64_t target) {
    if (!context_is_stand_in(site.context))
        counters_log(site, (struct engine_record){untaken ? ENGINE_RECORD_BRANCH : ENGINE_RECORD_JUMP, executed,
                                                  .cost_counter = untaken, .target_object = site.object->id,
                                                  .target_context = site.context, .target = target});
}

uint32_t counters_of_instruction(struct code_id place) {
    uint64_t key = map_mix(place.context, place.address);
    uint32_t first = map_get(&place.object->adjustments, key);
    if (first)
        return first;
    first = counters_for_other(ENGINE_EVENTS);
    counters_log(place, (struct engine_record){ENGINE_RECORD_EVENTS, .counter = first});
    map_set(&place.object->adjustments, key, first);
    return first;
}

void counters_add(struct thread *thread, uint32_t counters, enum engine_event event, int64_t amount) {
    thread_counters(thread)[counters + event] += amount;
    *thread_total(thread, event) += amount;
}

void counters_adjust(struct thread *thread, struct code_id place, unsigned traits, int64_t executions) {
    if (!mode_counts(thread_mode(thread)))
        return;
    place.context = mode_context(thread_mode(thread));
    uint32_t counters = counters_of_instruction(place);
    for (enum engine_event event = ENGINE_IR; event < ENGINE_EVENTS; event++)
        counters_add(thread, counters, event,
                     executions * (event == ENGINE_IR ? 1 : engine_trait_weight(traits, event)));
}

const void *counters_trap_address(struct thread *thread) {
    return thread_counters(thread) + capacity;
}

static void protect_block_counters(struct thread *thread, int protection) {
    long result = LINUX(SYS_mprotect, counters_trap_address(thread), capacity * sizeof(int64_t), protection);
    if (result)
        engine_fail((int)-result, "the engine cannot stop a thread to deliver a signal");
}

void counters_arm_trap(struct thread *thread) {
    thread->is_trap_armed = true;
    protect_block_counters(thread, PROT_NONE);
}

void counters_disarm_trap(struct thread *thread) {
    if (thread->is_trap_armed)
        protect_block_counters(thread, PROT_READ | PROT_WRITE);
    thread->is_trap_armed = false;
}

bool counters_is_trap(struct thread *thread, const void *fault_address) {
    return (uintptr_t)fault_address - (uintptr_t)counters_trap_address(thread) < capacity * sizeof(int64_t);
}
