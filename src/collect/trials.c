#include "collect/trials.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/exact/count.h"
#include "collect/sample/perf/events.h"
#include "collect/sample/perf/ring.h"
#include "resolve/debug_search.h"
#include "unwind/memory.h"

#define CLEANUP_SUBJECT CLEANUP(subject_end)

#define SAMPLE_PATIENCE (2 * (int64_t)SECOND)

enum { TRIAL_STACK_BYTES = 512 };

enum activity { SLEEPING, SPINNING };

/* The child that a trial is made on. It cannot outlive tacho. */
static struct error *subject_start(enum activity activity, pid_t *subject) {
    pid_t parent = getpid();
    *subject = fork();
    if (*subject < 0)
        return error_from_errno(errno, "cannot start a process");
    if (*subject > 0)
        return NULL;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(0);
    for (;;)
        if (activity == SLEEPING)
            pause();
}

static void subject_end(const pid_t *subject) {
    if (*subject > 0) {
        kill(*subject, SIGKILL);
        waitpid(*subject, NULL, 0);
    }
}

/* For a trial that changes its process. Its error comes back through a pipe. */
static struct error *try_apart(struct error *(*trial)(pid_t), pid_t subject) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno(errno, "cannot make a pipe");
    CLEANUP_CLOSE int reader = ends[0];
    pid_t helper = fork();
    if (helper == 0) {
        const struct error *error = trial(subject);
        if (error)
            dprintf(ends[1], "%s", error->message);
        _exit(0);
    }
    close(ends[1]);
    int status;
    if (helper < 0 || waitpid(helper, &status, 0) != helper)
        return error_from_errno(errno, "cannot start a process");
    char message[512] = "";
    if (read(reader, message, sizeof message - 1) > 0)
        return error_create("%s", message);
    return WIFSIGNALED(status) ? error_create("the trial was killed: %s", strsignal(WTERMSIG(status))) : NULL;
}

static int open_event(const struct perf_event_kind *kind, bool includes_kernel, pid_t pid, int cpu) {
    struct perf_settings settings = {MILLISECOND, TRIAL_STACK_BYTES, .includes_kernel = includes_kernel};
    return perf_event_open_for(kind, &settings, pid, cpu);
}

static bool sample_arrives(struct ring *ring) {
    for (int64_t deadline = monotonic_now() + SAMPLE_PATIENCE; monotonic_now() < deadline; usleep(1000))
        for (; ring_next_time(ring) != INT64_MAX; ring_release(ring, ring_peek(ring)))
            if (ring_peek(ring)->type == PERF_RECORD_SAMPLE)
                return true;
    return false;
}

static struct error *try_sampling(const struct perf_event_kind *kind, bool includes_kernel) {
    CLEANUP_SUBJECT pid_t subject = 0;
    TRY(subject_start(SPINNING, &subject));
    /* An event sees one processor. */
    int cpu = sched_getcpu();
    cpu_set_t only = {0};
    CPU_SET(cpu, &only);
    sched_setaffinity(subject, sizeof only, &only);
    CLEANUP_CLOSE int fd = open_event(kind, includes_kernel, subject, cpu);
    if (fd < 0)
        return errno == ENOENT ? error_create("this machine has no such counter")
                               : error_from_errno(errno, "perf_event_open");
    CLEANUP(ring_unmap) struct ring ring = {.fd = fd};
    if (!ring_map(&ring, (size_t)getpagesize()))
        return error_from_errno(errno, "cannot lock memory for samples");
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    return sample_arrives(&ring) ? NULL : error_create("the event opens, but gives no samples");
}

struct error *try_perf_user_stacks(void) {
    return try_sampling(&perf_task_clock, false);
}

struct error *try_perf_kernel_stacks(void) {
    return try_sampling(&perf_task_clock, true);
}

struct error *try_perf_cycles(void) {
    return try_sampling(perf_event_named("cycles"), false);
}

static bool rings_fit(pid_t subject, size_t size) {
    CLEANUP_ARRAY ARRAY(struct ring) rings = {0};
    bool fit = true;
    for (int cpu = 0; fit && cpu < get_nprocs_conf(); cpu++) {
        CLEANUP_CLOSE int fd = open_event(&perf_task_clock, false, subject, cpu);
        struct ring ring = {.fd = fd};
        fit = fd < 0 ? errno == ENODEV : ring_map(&ring, size);
        array_push(&rings, ring);
    }
    array_for_each (ring, &rings)
        ring_unmap(ring);
    return fit;
}

size_t try_perf_rings(size_t wanted) {
    CLEANUP_SUBJECT pid_t subject = 0;
    CLEANUP_ERROR struct error *error = subject_start(SLEEPING, &subject);
    for (size_t size = wanted; !error && size >= (size_t)getpagesize(); size /= 2)
        if (rings_fit(subject, size))
            return size;
    return 0;
}

struct error *try_kernel_symbols(void) {
    CLEANUP_FCLOSE FILE *stream = fopen("/proc/kallsyms", "re");
    if (!stream)
        return error_from_errno(errno, "/proc/kallsyms");
    char line[1024];
    while (fgets(line, sizeof line, stream))
        if (strstr(line, " T "))
            return strtoull(line, NULL, 16) ? NULL : error_create("/proc/kallsyms hides its addresses");
    return error_create("/proc/kallsyms lists no functions");
}

static struct error *seize(pid_t subject) {
    if (ptrace(PTRACE_SEIZE, subject, 0, 0) != 0 || ptrace(PTRACE_INTERRUPT, subject, 0, 0) != 0 ||
        waitpid(subject, NULL, __WALL) != subject)
        return error_from_errno(errno, "ptrace");
    return NULL;
}

struct error *try_ptrace(void) {
    CLEANUP_SUBJECT pid_t subject = 0;
    TRY(subject_start(SLEEPING, &subject));
    return seize(subject);
}

struct error *try_attach(void) {
    CLEANUP_SUBJECT pid_t subject = 0;
    TRY(subject_start(SLEEPING, &subject));
    return try_apart(seize, subject);
}

struct error *try_reading_waits(void) {
    CLEANUP_SUBJECT pid_t subject = 0;
    TRY(subject_start(SLEEPING, &subject));
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/syscall", subject);
    CLEANUP_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    char byte;
    if (fd < 0 || read(fd, &byte, 1) < 0)
        return error_from_errno(errno, "/proc/PID/syscall");
    /* The child is a copy, so its stack is at the same address. */
    if (read_process_memory(subject, (uintptr_t)__builtin_frame_address(0), &byte, 1) != 1)
        return error_from_errno(errno, "process_vm_readv and /proc/PID/mem");
    return NULL;
}

static struct error *count_true(pid_t unused) {
    (void)unused;
    CLEANUP_CLOSE int file = memfd_create("profile", MFD_CLOEXEC);
    if (file < 0)
        return error_from_errno(errno, "memfd_create");
    CLEANUP_FREE char *output = must_asprintf("/proc/self/fd/%d", file);
    struct run_result result;
    TRY(count_command_run(&(struct count_request){.command = (char *[]){"/bin/true", NULL}, .output = output},
                          &result));
    return result.status == 0 && result.profile->selves.count ? NULL : error_create("it could not count /bin/true");
}

struct error *try_counting(void) {
    return try_apart(count_true, 0);
}

struct error *try_libc_debug_info(void) {
    Dl_info libc;
    if (!dladdr((const void *)gnu_get_libc_version, &libc))
        return error_create("cannot find the C library");
    CLEANUP_ELF_FILE struct elf_file *file = NULL;
    TRY(elf_file_open(libc.dli_fname, &file));
    struct damage damage = {0};
    CLEANUP_ELF_FILE struct elf_file *debug_file = find_debug_file(file, &damage);
    CLEANUP_FREE char *fault = damage.first;
    if (debug_file || elf_file_section_named(file, ".debug_info"))
        return NULL;
    return fault ? error_create("%s", fault) : error_create("%s has none", libc.dli_fname);
}
