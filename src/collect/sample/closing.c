#include "collect/sample/closing.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "collect/procfs.h"
#include "collect/survivors.h"

/* Threads that come and go between two looks, and the kernel's work at exit, show only in the command's total. */
static void book_remainder(const struct recorder *recorder, int64_t total, bool is_split) {
    struct tasks *tasks = recorder->tasks;
    int64_t missing = total - tasks->cpu_booked;
    if (missing < 5 * tasks->interval || missing < total / 50)
        return;
    int64_t kernel = is_split ? usage_meter_system_time(recorder->meter) - tasks->kernel_booked : 0;
    kernel = kernel < 0 ? 0 : kernel > missing ? missing : kernel;
    tasks_book_marker(tasks, NULL, MARKER_UNKNOWN_KERNEL, kernel);
    tasks_book_marker(tasks, NULL, MARKER_NOT_SAMPLED, missing - kernel);
}

static void warn_of_survivors(const struct tasks *tasks) {
    struct survivors survivors = {0};
    array_for_each (thread, &tasks->threads) {
        pid_t pid = (*thread)->process->pid;
        if (*thread == tasks_find_in(tasks, pid) && !(*thread)->is_exiting &&
            (procfs_state(pid, (*thread)->tid) ?: 'Z') != 'Z')
            survivors_add(&survivors, pid, (*thread)->name);
    }
    CLEANUP_FREE char *warning = survivors_describe(&survivors);
    if (warning)
        journal_warn(tasks->journal, "%s", warning);
    survivors_deinit(&survivors);
}

static void warn_of_doubts(const struct recorder *recorder) {
    const struct tasks *tasks = recorder->tasks;
    if (tasks->lost_samples)
        journal_warn(tasks->journal,
                     "%" PRId64 " samples were lost, because tacho fell behind; lower -F, or raise ulimit -l",
                     tasks->lost_samples);
    if (tasks->unwatched)
        journal_warn(tasks->journal,
                     "tacho was held up for %.2f s, so waits in that time may be missing, or have no stack or that of "
                     "a later wait; record on a less busy machine",
                     (double)tasks->unwatched / SECOND);
    if (!tasks->sees_kernel && tasks->kernel_booked > tasks->cpu_booked / 10 && tasks->kernel_booked > 20 * MILLISECOND)
        journal_warn(
            tasks->journal,
            "%.0f%% of the CPU time was in the kernel, where perf may not sample; --sampler ptrace shows its callers, "
            "and so does running as root or with kernel.perf_event_paranoid at 1",
            100.0 * (double)tasks->kernel_booked / (double)tasks->cpu_booked);
    if (tasks->has_seen_32_bit)
        journal_warn(tasks->journal, "a 32-bit program was sampled: it has a flat profile, and stacks where it has "
                                     "frame pointers or unwind tables");
    if (recorder->request->frequency && SECOND / recorder->request->frequency < tasks->interval)
        journal_warn(tasks->journal, "the ptrace sampler is limited by the kernel's tick, and ran at %" PRId64 " Hz",
                     SECOND / tasks->interval);
}

int64_t close_accounts(const struct recorder *recorder) {
    struct tasks *tasks = recorder->tasks;
    bool is_whole = recorder->child && !recorder->has_gaps;
    int64_t reaped = is_whole ? usage_meter_user_time(recorder->meter) + usage_meter_system_time(recorder->meter) : 0;
    int64_t total = reaped > tasks->cpu_used ? reaped : tasks->cpu_used;
    if (recorder->child && !recorder->request->duration)
        warn_of_survivors(tasks);
    book_remainder(recorder, total, is_whole);
    warn_of_doubts(recorder);
    return total;
}
