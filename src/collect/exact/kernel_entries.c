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

struct kernel_entries kernel_entries_of(const struct engine_thread_header *header) {
    struct kernel_entries entries;
    memcpy(entries.system_calls, header->system_calls, sizeof entries.system_calls);
    memcpy(entries.signals, header->signals, sizeof entries.signals);
    return entries;
}

void kernel_entries_add(struct kernel_entries *sum, const struct kernel_entries *now,
                        const struct kernel_entries *before) {
    for (size_t number = 0; number < ENGINE_SYSTEM_CALLS; number++)
        sum->system_calls[number] += now->system_calls[number] - (before ? before->system_calls[number] : 0);
    for (size_t number = 0; number < ENGINE_SIGNALS; number++)
        sum->signals[number] += now->signals[number] - (before ? before->signals[number] : 0);
}

void kernel_account_close(struct kernel_account *account) {
    kernel_entries_add(&account->dumped, &account->open, NULL);
    account->open = (struct kernel_entries){0};
}

void add_kernel_entries(struct profile *profile, run_id run, const struct kernel_entries *entries) {
    for (int number = 0; number < ENGINE_SYSTEM_CALLS; number++)
        add_row(profile, run, "system call: ", number == ENGINE_SYSTEM_CALLS - 1 ? "others" : system_call_names[number],
                number, entries->system_calls[number]);
    for (int number = 1; number < ENGINE_SIGNALS; number++)
        add_row(profile, run, "signal: SIG", sigabbrev_np(number), number, entries->signals[number]);
}
