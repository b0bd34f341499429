#include "collect/sample/perf/events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/procfs.h"
#include "collect/sample/perf/registers_x86_64.h"

enum { FORMAT_LOST = 1 << 4 }; /* PERF_FORMAT_LOST, which older headers lack */

const struct perf_event_kind perf_task_clock = {"cpu", "CPU time", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 0};

/* Faults come in bursts, which a self-adjusting period would smear over the code that follows. Primes avoid resonance.
 */
static const struct perf_event_kind kinds[] = {
    {"page-faults", "page faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 61},
    {"minor-faults", "page faults that needed no I/O", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, 61},
    {"major-faults", "page faults that needed I/O", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, 1},
    {"cycles", "processor cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0},
    {"instructions", "instructions retired", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0},
    {"cache-references", "last-level cache accesses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, 0},
    {"cache-misses", "last-level cache misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 0},
    {"branches", "branch instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0},
    {"branch-misses", "mispredicted branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 0},
};

const struct perf_event_kind *perf_event_named(const char *name) {
    for (size_t i = 0; i < LENGTH_OF(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0)
            return &kinds[i];
    return NULL;
}

const char *perf_event_name(size_t index) {
    return index < LENGTH_OF(kinds) ? kinds[index].name : NULL;
}

char *perf_event_names(void) {
    char *list;
    size_t size;
    FILE *stream = allocated(open_memstream(&list, &size));
    for (size_t i = 0; i < LENGTH_OF(kinds); i++)
        fprintf(stream, "%s%s", i ? ", " : "", kinds[i].name);
    (void)fclose(stream);
    return list;
}

int perf_event_open_for(const struct perf_event_kind *kind, const struct perf_settings *settings, pid_t tid, int cpu) {
    bool is_clock = kind == &perf_task_clock, follows_frequency = !is_clock && !kind->period;
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = kind->type,
        .config = kind->config,
        .freq = follows_frequency,
        .sample_period = is_clock ? (uint64_t)settings->interval : kind->period ?: (uint64_t)(SECOND / settings->interval),
        /* With a period in its samples, the kernel would sample every occurrence of a software event. */
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | (follows_frequency ? PERF_SAMPLE_PERIOD : 0) |
                       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .read_format = settings->counts_losses ? FORMAT_LOST : 0,
        .sample_regs_user = PERF_SAMPLED_REGISTERS,
        .sample_stack_user = settings->stack_bytes,
        .exclude_callchain_user = true,
.exclude_callchain_kernel = !settings->includes_kernel,
        .exclude_kernel = !settings->includes_kernel,
        .exclude_hv = true,
        .inherit = true,
        .disabled = true,
        .enable_on_exec = settings->starts_at_exec,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .task = is_clock,
        .comm = is_clock,
        .comm_exec = is_clock,
        .mmap = is_clock,
        .mmap2 = is_clock,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_can_count_losses(void) {
    struct perf_settings settings = {.interval = SECOND, .counts_losses = true};
    CLEANUP_CLOSE int fd = perf_event_open_for(&perf_task_clock, &settings, 0, -1);
    return fd >= 0;
}

int64_t perf_event_losses(int fd) {
    struct {
        int64_t value, lost;
    } counts;
    return read(fd, &counts, sizeof counts) == sizeof counts ? counts.lost : 0;
}

struct error *perf_explain_refusal(const struct perf_event_kind *kind, int errnum) {
    long paranoia = procfs_setting("kernel/perf_event_paranoid", 2);
    if (kind->type == PERF_TYPE_HARDWARE && (errnum == ENOENT || errnum == EOPNOTSUPP || errnum == ENODEV))
        return error_create(
            "cannot sample %s: this machine offers no hardware counter (PMU) for it, as is usual in a virtual "
            "machine; page-faults works everywhere",
            kind->name);
    if (errnum == EMFILE)
        return error_create("perf needs a descriptor for each thread and processor; raise ulimit -n");
    if (errnum == EACCES && paranoia > 2)
        return error_create(
            "perf is refused, because kernel.perf_event_paranoid is %ld; an administrator can set it to 2", paranoia);
    if (errnum == EACCES || errnum == EPERM || errnum == ENOSYS)
        return error_from_errno(errnum,
                                "perf is refused, as it is in most containers (Docker needs --cap-add PERFMON)");
    return error_from_errno(errnum, "perf cannot sample %s", kind->name);
}
