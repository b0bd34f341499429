#include "collect/usage.h"

#include <sys/param.h>

#include "base/map.h"
#include "base/memory.h"
#include "collect/figures.h"
#include "collect/procfs.h"
#include "profile/builder.h"
#include "profile/usage_names.h"

static const struct {
    const char *name, *unit;
} rows[FIGURE_COUNT] = {
    [FIGURE_REAL_TIME] = {USAGE_REAL_TIME, "nanoseconds"},
    [FIGURE_USER_TIME] = {USAGE_USER_TIME, "nanoseconds"},
    [FIGURE_SYSTEM_TIME] = {USAGE_SYSTEM_TIME, "nanoseconds"},
    [FIGURE_BYTES_READ] = {USAGE_BYTES_READ, "bytes"},
    [FIGURE_BYTES_WRITTEN] = {USAGE_BYTES_WRITTEN, "bytes"},
    [FIGURE_STORAGE_READ] = {USAGE_STORAGE_READ, "bytes"},
    [FIGURE_STORAGE_WRITTEN] = {USAGE_STORAGE_WRITTEN, "bytes"},
    [FIGURE_READ_CALLS] = {USAGE_READ_CALLS, "count"},
    [FIGURE_WRITE_CALLS] = {USAGE_WRITE_CALLS, "count"},
    [FIGURE_MAJOR_FAULTS] = {USAGE_MAJOR_FAULTS, "count"},
    [FIGURE_MINOR_FAULTS] = {USAGE_MINOR_FAULTS, "count"},
    [FIGURE_VOLUNTARY_SWITCHES] = {USAGE_VOLUNTARY_SWITCHES, "count"},
    [FIGURE_FORCED_SWITCHES] = {USAGE_FORCED_SWITCHES, "count"},
    [FIGURE_PEAK_VIRTUAL] = {USAGE_PEAK_VIRTUAL, "bytes"},
    [FIGURE_PEAK_RESIDENT] = {USAGE_PEAK_RESIDENT, "bytes"},
    [FIGURE_MACHINE_USER_TIME] = {USAGE_MACHINE_USER_TIME, "nanoseconds"},
    [FIGURE_MACHINE_SYSTEM_TIME] = {USAGE_MACHINE_SYSTEM_TIME, "nanoseconds"},
    [FIGURE_MACHINE_IDLE_TIME] = {USAGE_MACHINE_IDLE_TIME, "nanoseconds"},
    [FIGURE_MACHINE_IO_WAIT_TIME] = {USAGE_MACHINE_IO_WAIT_TIME, "nanoseconds"},
    [FIGURE_MACHINE_STOLEN_TIME] = {USAGE_MACHINE_STOLEN_TIME, "nanoseconds"},
    [FIGURE_MACHINE_SWITCHES] = {USAGE_MACHINE_SWITCHES, "count"},
    [FIGURE_MACHINE_INTERRUPTS] = {USAGE_MACHINE_INTERRUPTS, "count"},
};

struct thread_switches {
    int64_t voluntary, forced;
};

struct attached_process {
    pid_t pid;
    struct lineage lineage;
    bool is_gone;
    struct figures first, latest;
    /* /proc has switches only by thread, so each living thread's last reading is kept. */
    struct map thread_indexes;
    ARRAY(struct thread_switches) threads;
};

struct usage_meter {
    struct figures machine_at_start;
    struct figures used;
    ARRAY(struct attached_process) attached;
};

struct usage_meter *usage_meter_create(void) {
    struct usage_meter *meter = must_malloc(sizeof *meter);
    *meter = (struct usage_meter){.machine_at_start = NO_FIGURES, .used = NO_FIGURES};
    read_machine_figures(&meter->machine_at_start);
    return meter;
}

static void forget_threads(struct attached_process *process) {
    map_deinit(&process->thread_indexes);
    array_deinit(&process->threads);
}

void usage_meter_destroy(struct usage_meter *meter) {
    if (!meter)
        return;
    array_for_each (process, &meter->attached)
        forget_threads(process);
    array_deinit(&meter->attached);
    free(meter);
}

/* ABSENT is below every size. */
static void note_peaks(struct usage_meter *meter, const struct figures *seen) {
    for (enum figure peak = FIGURE_PEAK_VIRTUAL; peak <= FIGURE_PEAK_RESIDENT; peak++)
        meter->used.of[peak] = MAX(meter->used.of[peak], seen->of[peak]);
}

static void add_new_switches(struct attached_process *process, pid_t tid, struct thread_switches now) {
    uint32_t index = map_get(&process->thread_indexes, (uint64_t)tid);
    struct thread_switches before = index == MAP_MISSING ? (struct thread_switches){0} : process->threads.items[index];
    int64_t *totals = process->latest.of;
    totals[FIGURE_VOLUNTARY_SWITCHES] = cost_add(totals[FIGURE_VOLUNTARY_SWITCHES], now.voluntary - before.voluntary);
    totals[FIGURE_FORCED_SWITCHES] = cost_add(totals[FIGURE_FORCED_SWITCHES], now.forced - before.forced);
}

static void observe_threads(struct usage_meter *meter, struct attached_process *process) {
    CLEANUP_ARRAY pid_list threads = procfs_threads(process->pid);
    if (!threads.count)
        return;
    struct attached_process living = {0};
    array_for_each (tid, &threads) {
        struct figures seen = NO_FIGURES;
        read_thread_figures(process->pid, *tid, &seen);
        if (seen.of[FIGURE_FORCED_SWITCHES] == ABSENT)
            continue;
        struct thread_switches now = {seen.of[FIGURE_VOLUNTARY_SWITCHES], seen.of[FIGURE_FORCED_SWITCHES]};
        note_peaks(meter, &seen);
        add_new_switches(process, *tid, now);
        map_set(&living.thread_indexes, (uint64_t)*tid, (uint32_t)array_push(&living.threads, now));
    }
    forget_threads(process);
    process->thread_indexes = living.thread_indexes;
    process->threads = living.threads;
}

static void observe_attached(struct usage_meter *meter, struct attached_process *process) {
    process->is_gone = process->is_gone || !read_cpu_figures(process->pid, &process->latest, &process->lineage);
    if (process->is_gone)
        return;
    read_io_figures(process->pid, &process->latest);
    observe_threads(meter, process);
}

static struct attached_process *find_attached(const struct usage_meter *meter, pid_t pid) {
    array_for_each (process, &meter->attached)
        if (process->pid == pid)
            return process;
    return NULL;
}

void usage_meter_attach(struct usage_meter *meter, pid_t pid) {
    if (find_attached(meter, pid))
        return;
    struct attached_process process = {.pid = pid, .latest = NO_FIGURES};
    observe_attached(meter, &process);
    process.first = process.latest;
    array_push(&meter->attached, process);
}

void usage_meter_observe(struct usage_meter *meter, pid_t pid) {
    struct attached_process *process = find_attached(meter, pid);
    if (process) {
        observe_attached(meter, process);
        return;
    }
    struct figures seen = NO_FIGURES;
    struct lineage lineage;
    /* Until the command is executed, its process has tacho's size. */
    if (!read_cpu_figures(pid, &seen, &lineage) || (lineage.awaits_exec && lineage.parent == getpid()))
        return;
    read_thread_figures(pid, pid, &seen);
    note_peaks(meter, &seen);
}

void usage_meter_observe_ended(struct usage_meter *meter, pid_t pid) {
    read_io_figures(pid, &meter->used);
}

/* The kernel's I/O wait time, for one, may go down. */
static void add_growth(struct figures *sum, const struct figures *first, const struct figures *last) {
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (first->of[figure] != ABSENT && last->of[figure] != ABSENT)
            sum->of[figure] = MAX(0, cost_add(sum->of[figure], last->of[figure] - first->of[figure]));
}

/* A parent's figures grow by all that a child has ever used, but for its switches, when it waits for the child. */
static void discount_reaped_child(struct figures *sum, const struct attached_process *child) {
    for (enum figure figure = FIGURE_USER_TIME; figure <= FIGURE_MINOR_FAULTS; figure++)
        if (sum->of[figure] != ABSENT)
            sum->of[figure] = MAX(0, sum->of[figure] - cost_or_zero(child->latest.of[figure]));
}

static int64_t time_of(struct timeval time) {
    return time.tv_sec * INT64_C(1000000000) + time.tv_usec * INT64_C(1000);
}

static void take_command_usage(struct figures *used, const struct rusage *usage) {
    used->of[FIGURE_USER_TIME] = time_of(usage->ru_utime);
    used->of[FIGURE_SYSTEM_TIME] = time_of(usage->ru_stime);
    used->of[FIGURE_MAJOR_FAULTS] = usage->ru_majflt;
    used->of[FIGURE_MINOR_FAULTS] = usage->ru_minflt;
    used->of[FIGURE_VOLUNTARY_SWITCHES] = usage->ru_nvcsw;
    used->of[FIGURE_FORCED_SWITCHES] = usage->ru_nivcsw;
    used->of[FIGURE_PEAK_RESIDENT] = MAX(used->of[FIGURE_PEAK_RESIDENT], usage->ru_maxrss * INT64_C(1024));
    /* The process grew after it was last seen, so its peak virtual size is not known. */
    if (used->of[FIGURE_PEAK_VIRTUAL] < used->of[FIGURE_PEAK_RESIDENT])
        used->of[FIGURE_PEAK_VIRTUAL] = ABSENT;
}

void usage_meter_stop(struct usage_meter *meter, const struct rusage *command_usage) {
    struct figures machine = NO_FIGURES;
    read_machine_figures(&machine);
    add_growth(&meter->used, &meter->machine_at_start, &machine);
    array_for_each (process, &meter->attached) {
        observe_attached(meter, process);
        add_growth(&meter->used, &process->first, &process->latest);
    }
    array_for_each (process, &meter->attached) {
        const struct attached_process *parent = find_attached(meter, process->lineage.parent);
        if (process->is_gone && parent && !parent->is_gone)
            discount_reaped_child(&meter->used, process);
    }
    if (command_usage)
        take_command_usage(&meter->used, command_usage);
}

int64_t usage_meter_user_time(const struct usage_meter *meter) {
    return cost_or_zero(meter->used.of[FIGURE_USER_TIME]);
}

int64_t usage_meter_system_time(const struct usage_meter *meter) {
    return cost_or_zero(meter->used.of[FIGURE_SYSTEM_TIME]);
}

void usage_meter_report(const struct usage_meter *meter, struct profile *profile, run_id run) {
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (meter->used.of[figure] != ABSENT)
            profile_add_usage(profile, run, rows[figure].name, meter->used.of[figure], rows[figure].unit);
}
