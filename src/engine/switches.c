#include "engine/switches.h"

#include "engine/calls/shadow_stack.h"
#include "engine/channel.h"
#include "engine/counters.h"
#include "engine/runtime/format.h"
#include "engine/runtime/lock.h"
#include "engine/simulate/state.h"
#include "engine/syscalls/syscalls.h"

enum request_code {
    REQUEST_DUMP = 0x43540000,
    REQUEST_ZERO,
    REQUEST_TOGGLE_COLLECTION,
    REQUEST_DUMP_WITH_LABEL,
    REQUEST_START_INSTRUMENTATION,
    REQUEST_STOP_INSTRUMENTATION,
    REQUEST_IS_UNDER_TACHO = 0x54410000,
};

static bool has_switched_instrumentation;
static uint32_t resumes_followed;

run_mode thread_mode(const struct thread *thread) {
    return thread->switches | shadow_stack_mode(thread);
}

struct code_id thread_code_at(const struct thread *thread, uintptr_t address) {
    struct code_id id = place_at(address).id;
    id.context = mode_context(thread_mode(thread));
    return id;
}

static run_mode instrumentation(void) {
    return (run_settings.switches ^ (has_switched_instrumentation ? ENGINE_INSTRUMENTS : 0)) & ENGINE_INSTRUMENTS;
}

void switches_begin(struct thread *thread) {
    thread->switches = (run_settings.switches & ENGINE_COLLECTS) | instrumentation();
    thread->resumes_followed = 0;
    thread->context.interrupted = true;
}

static void set_instrumentation(const struct thread *thread, bool is_on) {
    if (is_on == (instrumentation() != 0))
        return;
    __atomic_store_n(&has_switched_instrumentation, !has_switched_instrumentation, __ATOMIC_SEQ_CST);
    thread_interrupt_others(thread);
}

static void set_collection(struct thread *thread, run_mode collection) {
    run_mode switches = (collection & ENGINE_COLLECTS) | instrumentation();
    if (switches != thread->switches)
        thread->context.resume = 0;
    if (switches & ~thread->switches & ENGINE_INSTRUMENTS)
        simulation_clear(thread);
    thread->switches = switches;
    thread_header(thread)->switches = switches;
    shadow_stack_follow_switches(thread);
}

/* The doorbell is set before the orders are read, so that none is missed. */
void switches_update(struct thread *thread) {
    struct engine_thread_header *header = thread_header(thread);
    __atomic_store_n(&header->doorbell, (uintptr_t)counters_trap_address(thread), __ATOMIC_SEQ_CST);
    uint32_t resumes = counters_resume_count();
    bool is_resumed = resumes != thread->resumes_followed;
    if (!is_resumed && header->switches == thread->switches &&
        instrumentation() == (thread->switches & ENGINE_INSTRUMENTS))
        return;
    engine_lock();
    if (resumes > resumes_followed) {
        resumes_followed = resumes;
        set_instrumentation(thread, true);
    }
    thread->resumes_followed = resumes;
    set_collection(thread, (run_mode)(thread->switches | (is_resumed ? run_settings.resumed_switches : 0)));
    engine_unlock();
}

static void send_cut(struct thread *thread, struct engine_request *request) {
    struct channel_answer answer;
    request->tid = thread_header(thread)->tid;
    thread_set_settled(thread, true);
    channel_ask(request, -1, 0, &answer);
    thread_set_settled(thread, false);
}

void switches_cut_at(struct thread *thread, enum engine_request_kind kind, const char *reason,
                     struct code_id function) {
    struct engine_request request = {kind, .value = (uint64_t)function.object->id << 32 |
                                                    object_range_at(function.object, function.address).function};
    format_text(request.text, sizeof request.text, "%s", reason);
    send_cut(thread, &request);
}

static void ask_for_cut(struct thread *thread, enum engine_request_kind kind, uintptr_t label) {
    struct engine_request request = {.kind = kind};
    if (label)
        syscall_read_string(request.text, sizeof request.text - 1, label);
    send_cut(thread, &request);
}

/* Any other request gets its default answer, which is in rdx already, as it does natively. */
void switches_serve_request(struct thread *thread) {
    struct {
        uint64_t code, argument;
    } request;
    if (run_settings.ignores_requests ||
        guarded_copy(&request, (const void *)thread->context.registers[RAX], sizeof request))
        return;
    switches_update(thread);
    engine_lock();
    switch (request.code) {
    case REQUEST_DUMP:
    case REQUEST_DUMP_WITH_LABEL:
        ask_for_cut(thread, ENGINE_DUMP, request.code == REQUEST_DUMP ? 0 : request.argument);
        break;
    case REQUEST_ZERO:
        ask_for_cut(thread, ENGINE_ZERO, 0);
        break;
    case REQUEST_TOGGLE_COLLECTION:
        set_collection(thread, thread->switches ^ ENGINE_COLLECTS);
        break;
    case REQUEST_START_INSTRUMENTATION:
    case REQUEST_STOP_INSTRUMENTATION:
        set_instrumentation(thread, request.code == REQUEST_START_INSTRUMENTATION);
        set_collection(thread, thread->switches);
        break;
    case REQUEST_IS_UNDER_TACHO:
        thread->context.registers[RDX] = 1;
        break;
    default:
        break;
    }
    engine_unlock();
}
