#include "collect/exact/kernel_entries.h"

#include <string.h>
#include <sys/syscall.h>

#include "base/memory.h"
#include "profile/builder.h"

/* The build lists the names that the C library's headers have. */
static const char *const system_call_names[ENGINE_SYSTEM_CALLS] = {
#define SYSTEM_CALL(name) [SYS_##name] = #name,
#include "system_call_list.h"
#undef SYSTEM_CALL
};

static void add_row(struct profile *profile, run_id run, const char *prefix, const char *name, int number,
                    int64_t count) {
    if (count <= 0)
        return;
    CLEANUP_FREE char *text = name ? must_asprintf("%s%s", prefix, name) : must_asprintf("%s%d", prefix, number);
    profile_add_usage(profile, run, text, count, "count");
}

void add_kernel_entries(struct profile *profile, run_id run, const int64_t system_calls[ENGINE_SYSTEM_CALLS],
                        const int64_t signals[ENGINE_SIGNALS]) {
    for (int number = 0; number < ENGINE_SYSTEM_CALLS; number++)
        add_row(profile, run, "system call: ", number == ENGINE_SYSTEM_CALLS - 1 ? "others" : system_call_names[number],
                number, system_calls[number]);
    for (int number = 1; number < ENGINE_SIGNALS; number++)
        add_row(profile, run, "signal: SIG", sigabbrev_np(number), number, signals[number]);
}
