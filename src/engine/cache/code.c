#include "engine/cache/code.h"

#include "engine/cache/landmarks.h"
#include "engine/counters.h"
#include "engine/runtime/failure.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/memory.h"
#include "engine/runtime/table.h"
#include "engine/translate/sequences_x86_64.h"
#include "engine/translate/simulation_x86_64.h"

#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20, LARGEST_PIECE = 64 << 10 };

struct emitter hot_code, cold_code;

static uint8_t *base, *hot_end, *cold_end;
static struct table exits;
static const uint8_t *shared_stubs[SHARED_EXIT_COUNT];
static const uint8_t *leave_veneer, *leave_after_call;

void code_init(uint64_t capacity) {
    table_init(&exits, sizeof(struct exit), 2 * capacity, "branches");

    /* Reserved last, and hot code lowest, so that the program and its libraries come to lie just below: their
     * rip-relative operands then reach from here. */
    size_t hot_size = capacity * 112, cold_size = capacity * 32;
    uint8_t *memory = memory_reserve(HUGE_PAGE_BYTES + hot_size + cold_size, PROT_READ | PROT_WRITE | PROT_EXEC);
    base = memory + (-(uintptr_t)memory & (HUGE_PAGE_BYTES - 1));
    hot_end = base + hot_size;
    cold_end = hot_end + cold_size;
    /* The cold code of a simulation runs at every miss. */
    LINUX(SYS_madvise, base, hot_size + (run_settings.events ? cold_size : 0), MADV_HUGEPAGE);
    hot_code.at = base + 64; /* the offset 0 means none */
    cold_code.at = hot_end;
    landmarks_init(base, hot_end);

    leave_after_call = cold_code.at;
    emit_frame_entry(&cold_code);
    leave_veneer = cold_code.at;
    emit_far_jump(&cold_code, (uintptr_t)leave_cache);
    for (enum exit_kind kind = EXIT_STOPPED; kind < SHARED_EXIT_COUNT; kind++) {
        shared_stubs[kind] = cold_code.at;
        emit_exit_stub(&cold_code, table_append(&exits, &(struct exit){.kind = kind}), leave_veneer);
    }
    emit_cost_routines(&hot_code);
    emit_simulation_routines();
}

void code_ensure_room(void) {
    if (hot_end - hot_code.at < LARGEST_PIECE || cold_end - cold_code.at < LARGEST_PIECE)
        engine_fail_full("translated code");
    landmark_add(hot_code.at, ENGINE_LANDMARK_OWN, 0);
}

bool code_contains(uintptr_t address) {
    return address >= (uintptr_t)base && address < (uintptr_t)cold_end;
}

uint32_t code_offset(const void *address) {
    return (uint32_t)((const uint8_t *)address - base);
}

uint8_t *code_address(uint32_t offset) {
    return base + offset;
}

const struct exit *exit_at(uint32_t number) {
    return table_at(&exits, number);
}

void exit_attach(struct emitter *from, struct exit exit) {
    exit.link = code_offset(from->at - 4);
    exit_link(&exit, cold_code.at);
    emit_exit_stub(&cold_code, table_append(&exits, &exit), exit.kind == EXIT_CALL ? leave_after_call : leave_veneer);
}

void exit_link(const struct exit *exit, const uint8_t *destination) {
    x86_patch_displacement(exit_fallthrough(exit), destination);
}

uint8_t *exit_fallthrough(const struct exit *exit) {
    return code_address(exit->link) + 4;
}

const uint8_t *exit_shared_stub(enum exit_kind kind) {
    return shared_stubs[kind];
}
