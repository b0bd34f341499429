/* Prints the kinds of perf event that this process may open. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static void probe(const char *name, unsigned type, unsigned config, int exclude_kernel) {
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = type,
                                    .config = config,
                                    .sample_period = 1000000,
                                    .exclude_kernel = exclude_kernel};
    if (syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) >= 0)
        puts(name);
}

int main(void) {
    probe("user", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 1);
    probe("kernel", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 0);
    probe("cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 1);
    return 0;
}
