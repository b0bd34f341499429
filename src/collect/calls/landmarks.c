#include "collect/calls/landmarks.h"

/* The last that starts at or before the offset. A forked child's first ones are in its ancestors' logs. */
static const struct engine_landmark *find_landmark(const struct code_log *log, uint64_t offset) {
    for (uint64_t end = code_log_landmark_count(log); log; end = log->first_landmark, log = log->parent) {
        const struct engine_landmark *landmarks = engine_landmarks(log->shared, log->capacity);
        uint64_t low = log->first_landmark;
        for (uint64_t high = end; low < high;) {
            uint64_t middle = low + (high - low) / 2;
            if (landmarks[middle].code <= offset)
                low = middle + 1;
            else
                high = middle;
        }
        if (low > log->first_landmark)
            return &landmarks[low - 1];
    }
    return NULL;
}

/* A sample falls on the instruction after the one that took the time. So one at the first byte of the engine's own code
 * is still the program's. */
static uint64_t program_address(const struct code_log *log, uint64_t offset) {
    const struct engine_landmark *landmark = find_landmark(log, offset);
    if (!landmark || (landmark->kind == ENGINE_LANDMARK_OWN && offset != landmark->code))
        return 0;
    return landmark->address + (landmark->kind == ENGINE_LANDMARK_COPY ? offset - landmark->code : 0);
}

bool landmarks_is_program_call(const struct code_log *log, uint64_t pc) {
    const struct engine_layout *layout = &log->shared->layout;
    return pc == layout->system_calls[0] || pc == layout->system_calls[1];
}

bool landmarks_restore(const struct code_log *log, struct thread_snapshot *snapshot, enum marker *own_work) {
    const struct engine_layout *layout = &log->shared->layout;
    uint64_t *pc = &snapshot->registers[DWARF_RIP];
    *own_work = MARKER_ENGINE;
    if (landmarks_is_program_call(log, *pc)) {
        *pc = snapshot->registers[DWARF_R15];
        snapshot->known_registers &= ~(0xfU << DWARF_R12);
        snapshot->is_in_syscall = true;
        return *pc != 0;
    }
    if (*pc < layout->cache || *pc >= layout->hot_end)
        return false;
    *own_work = MARKER_CALL_COUNTING;
    *pc = program_address(log, *pc - layout->cache);
    snapshot->known_registers &= ~(1U << DWARF_R10 | 1U << DWARF_R11);
    return *pc != 0;
}
