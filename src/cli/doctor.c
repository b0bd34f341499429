/* tacho doctor */
#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "collect/procfs.h"
#include "collect/sample/perf/ring.h"
#include "collect/trials.h"

enum { LABEL_WIDTH = 22, KIB = 1024 };

struct ability {
    const char *name;
    const char *cost; /* of doing without */
    const char *cure;
};

static const struct ability
    perf = {"perf sampler", "record samples by ptrace, at a lower rate, and takes no -e",
            "sysctl kernel.perf_event_paranoid=2; in Docker, run with --cap-add PERFMON"},
    rings = {"sample buffers", "busy programs lose samples, and deep stacks are cut or inferred more often",
             "raise the limit on locked memory (ulimit -l), to 2048 KiB for each CPU"},
    kernel_stacks = {"kernel stacks", "the perf sampler shows kernel time with an unknown caller",
                     "record --sampler ptrace finds the callers; or sysctl kernel.perf_event_paranoid=1"},
    kernel_names = {"kernel function names", "kernel time is not split by kernel function",
                    "sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"},
    counters = {"hardware counters", "no -e cycles or -e cache-misses",
                "allow the perf sampler, on bare metal or in a virtual machine that is given a PMU"},
    tracing = {"ptrace sampler", "nothing samples where perf is refused",
               "sysctl kernel.yama.ptrace_scope=1; in Docker, run with --cap-add SYS_PTRACE"},
    waits = {"stacks of waits", "waiting time may have no stack and no kind",
             "sysctl kernel.yama.ptrace_scope=1; in Docker, run with --cap-add SYS_PTRACE"},
    attaching = {"attaching in full", "with -p, waits have no stacks, and the ptrace sampler cannot be used",
                 "start the program under tacho record; or sysctl kernel.yama.ptrace_scope=0"},
    counting = {"counting engine", "tacho count does not work",
                "reinstall tacho if a file is missing; otherwise use tacho record"},
    libc_lines = {"debug info for libc", "the C library's inner functions have no names, and none has lines",
                  "install libc6-dbg (Debian, Ubuntu) or glibc-debuginfo (Fedora, RHEL, SUSE)"};

static void print_finding(const struct ability *ability, bool is_there, const char *detail) {
    CLEANUP_FREE char *printable = text_printable(detail);
    printf("%-*s %s%s%s\n", LABEL_WIDTH, ability->name, is_there ? "yes" : "no", *detail ? ": " : "", printable);
    if (!is_there)
        printf("    cost: %s\n    cure: %s\n", ability->cost, ability->cure);
}

/* Destroys the error. True if there is none. */
static bool print_trial(const struct ability *ability, struct error *error) {
    bool worked = !error;
    print_finding(ability, worked, error ? error->message : "");
    error_destroy(error);
    return worked;
}

static bool print_rings(void) {
    size_t size = try_perf_rings(AMPLE_RING);
    CLEANUP_FREE char *detail =
        must_asprintf("%s %zu KiB for each CPU", size < AMPLE_RING ? "only" : "at least", size / KIB);
    print_finding(&rings, size == AMPLE_RING, detail);
    return size >= SMALLEST_RING;
}

static void print_setting(const char *label, const char *name, const char *unit) {
    long value = procfs_setting(name, LONG_MIN);
    if (value == LONG_MIN)
        printf("%-*s not in this kernel\n", LABEL_WIDTH, label);
    else
        printf("%-*s %ld%s\n", LABEL_WIDTH, label, value, unit);
}

static void print_settings(void) {
    print_setting("perf_event_paranoid", "kernel/perf_event_paranoid", "");
    print_setting("Yama ptrace_scope", "kernel/yama/ptrace_scope", "");
    printf("%-*s %s\n", LABEL_WIDTH, "seccomp",
           prctl(PR_GET_SECCOMP) > 0 ? "a filter is on, and may be what refuses a system call" : "off");
    struct rlimit locked;
    getrlimit(RLIMIT_MEMLOCK, &locked);
    if (locked.rlim_cur == RLIM_INFINITY)
        printf("%-*s unlimited\n", LABEL_WIDTH, "locked memory");
    else
        printf("%-*s %llu KiB\n", LABEL_WIDTH, "locked memory", (unsigned long long)locked.rlim_cur / KIB);
    print_setting("highest rate, perf", "kernel/perf_event_max_sample_rate",
                  " Hz (sysctl kernel.perf_event_max_sample_rate)");
    /* The coarse clock advances once a tick, as CPU timers do. */
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    printf("%-*s %.0f Hz (the kernel's tick)\n", LABEL_WIDTH, "highest rate, ptrace", 1e9 / (double)tick.tv_nsec);
}

static int run_doctor(struct arguments *arguments) {
    next_option(arguments);
    if (arguments->word_count)
        usage_error(arguments, "unexpected word '%s'", arguments->words[0]);
    /* If SIGCHLD stayed ignored, the kernel would discard the trials' statuses. */
    (void)signal(SIGCHLD, SIG_DFL);

    bool has_perf = print_trial(&perf, try_perf_user_stacks());
    if (has_perf) {
        has_perf = print_rings();
        print_trial(&kernel_stacks, try_perf_kernel_stacks());
        print_trial(&kernel_names, try_kernel_symbols());
        print_trial(&counters, try_perf_cycles());
    }
    bool has_ptrace = print_trial(&tracing, try_ptrace());
    print_trial(&waits, try_reading_waits());
    print_trial(&attaching, try_attach());
    print_trial(&counting, try_counting());
    print_trial(&libc_lines, try_libc_debug_info());
    putchar('\n');
    print_settings();
    if (has_perf || has_ptrace)
        printf("\ntacho record will use the %s sampler.\n", has_perf ? "perf" : "ptrace");
    else
        puts("\ntacho record cannot sample here.");
    return exit_status_of(output_finish_stdout());
}

const struct command doctor_command = {
    .name = "doctor",
    .synopsis = "[OPTION...]",
    .summary = "Show what this machine allows, and how to get more",
    .details = "Each ability is tried on a process of tacho's own. Nothing on the machine is changed.",
    .options = (const struct option_spec[]){{0}},
    .operands = OPERANDS_NONE,
    .examples = EXAMPLES({"tacho doctor", "see which samplers work here"}),
    .page = "record.md",
    .usage_status = EXIT_USAGE,
    .run = run_doctor,
};
