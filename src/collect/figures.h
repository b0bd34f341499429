/* The kernel's counters for a process or the machine, from /proc. A figure that could not be read is ABSENT. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "profile/profile.h"

/* Times are in nanoseconds and sizes in bytes. */
enum figure {
    FIGURE_REAL_TIME,
    FIGURE_USER_TIME,
    FIGURE_SYSTEM_TIME,
    FIGURE_BYTES_READ,
    FIGURE_BYTES_WRITTEN,
    FIGURE_STORAGE_READ,
    FIGURE_STORAGE_WRITTEN,
    FIGURE_READ_CALLS,
    FIGURE_WRITE_CALLS,
    FIGURE_MAJOR_FAULTS,
    FIGURE_MINOR_FAULTS,
    FIGURE_VOLUNTARY_SWITCHES,
    FIGURE_FORCED_SWITCHES,
    FIGURE_PEAK_VIRTUAL,
    FIGURE_PEAK_RESIDENT,
    FIGURE_MACHINE_USER_TIME,
    FIGURE_MACHINE_SYSTEM_TIME,
    FIGURE_MACHINE_IDLE_TIME,
    FIGURE_MACHINE_IO_WAIT_TIME,
    FIGURE_MACHINE_STOLEN_TIME,
    FIGURE_MACHINE_SWITCHES,
    FIGURE_MACHINE_INTERRUPTS,
    FIGURE_COUNT
};

struct figures {
    int64_t of[FIGURE_COUNT];
};

#define NO_FIGURES ((struct figures){{[0 ... FIGURE_COUNT - 1] = ABSENT}})

struct lineage {
    pid_t parent;
    bool awaits_exec; /* it is still a copy of its parent */
};

/* Each of these sets the figures that it can read, and leaves the others. */

/* Real time and the machine's totals, since some time in the past. */
void read_machine_figures(struct figures *figures);

/* CPU time and faults, with those of the children that it has waited for. False if the process is gone. */
bool read_cpu_figures(pid_t pid, struct figures *figures, struct lineage *lineage);

/* With those of the children that it has waited for. */
void read_io_figures(pid_t pid, struct figures *figures);

/* The thread's own switches, and its process's peak sizes. */
void read_thread_figures(pid_t pid, pid_t tid, struct figures *figures);
