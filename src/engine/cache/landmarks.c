#include "engine/cache/landmarks.h"

#include "engine/cache/code.h"
#include "engine/counters.h"

void landmarks_init(const uint8_t *cache, const uint8_t *hot_end) {
    counters_log_layout((struct engine_layout){
        (uintptr_t)cache, (uintptr_t)hot_end, {(uintptr_t)program_syscall_done, (uintptr_t)program_syscall_now_done}});
}

void landmark_add(const uint8_t *code, enum engine_landmark_kind kind, uintptr_t address) {
    static struct engine_landmark last;
    if (!run_settings.counts_only_calls)
        return;
    struct engine_landmark landmark = {code_offset(code), kind, address};
    bool goes_on = kind == ENGINE_LANDMARK_COPY ? address - last.address == landmark.code - last.code
                                                : kind == ENGINE_LANDMARK_OWN && !address;
    if (goes_on && kind == last.kind && (kind == ENGINE_LANDMARK_COPY || landmark.code > last.code))
        return;
    counters_log_landmark(last = landmark);
}
