#include "collect/trials.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "collect/exact/count.h"
#include "resolve/debug_search.h"

#define CLEANUP_SUBJECT CLEANUP(subject_end)

enum { SAMPLE_PATIENCE_MS = 2000, TRIAL_STACK_BYTES = 512 };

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

static struct perf_event_attr clock_event(void) {
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = 1000000,
        .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = 1,
        .sample_stack_user = TRIAL_STACK_BYTES,
        .wakeup_events = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
}

static int open_event(struct perf_event_attr event, pid_t pid) {
    return (int)syscall(SYS_perf_event_open, &event, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* A ring is a page of bookkeeping and then its data. */
static size_t mapping_size(size_t ring_size) {
    return (size_t)getpagesize() + ring_size;
}

static void *map_ring(int event, size_t size) {
    return mmap(NULL, mapping_size(size), PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
}

static struct error *try_sampling(struct perf_event_attr event) {
    CLEANUP_SUBJECT pid_t subject = 0;
    TRY(subject_start(SPINNING, &subject));
    CLEANUP_CLOSE int fd = open_event(event, subject);
    if (fd < 0)
        return error_from_errno(errno, "perf_event_open");
    size_t size = (size_t)getpagesize();
    void *ring = map_ring(fd, size);
    if (ring == MAP_FAILED)
        return error_from_errno(errno, "cannot lock memory for samples");
    struct pollfd sample = {.fd = fd, .events = POLLIN};
    poll(&sample, 1, SAMPLE_PATIENCE_MS);
    munmap(ring, mapping_size(size));
    return sample.revents & POLLIN ? NULL : error_create("the event opens, but gives no samples");
}

struct error *try_perf_user_stacks(void) {
    return try_sampling(clock_event());
}

struct error *try_perf_kernel_stacks(void) {
    struct perf_event_attr event = clock_event();
    event.exclude_kernel = 0;
    event.sample_type |= PERF_SAMPLE_CALLCHAIN;
    event.exclude_callchain_user = 1;
    return try_sampling(event);
}

struct error *try_perf_cycles(void) {
    struct perf_event_attr event = clock_event();
    event.type = PERF_TYPE_HARDWARE;
    event.config = PERF_COUNT_HW_CPU_CYCLES;
    return try_sampling(event);
}

static bool rings_fit(pid_t subject, size_t size) {
    size_t wanted = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    CLEANUP_ARRAY ARRAY(void *) rings = {0};
    while (rings.count < wanted) {
        CLEANUP_CLOSE int fd = open_event(clock_event(), subject);
        void *ring = map_ring(fd, size);
        if (ring == MAP_FAILED)
            break;
        array_push(&rings, ring);
    }
    array_for_each (ring, &rings)
        munmap(*ring, mapping_size(size));
    return rings.count == wanted;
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
    struct iovec here = {&byte, 1}, there = {__builtin_frame_address(0), 1};
    return process_vm_readv(subject, &here, 1, &there, 1, 0) == 1 ? NULL : error_from_errno(errno, "process_vm_readv");
}

static struct error *count_true(pid_t unused) {
    (void)unused;
    CLEANUP_CLOSE int file = memfd_create("profile", MFD_CLOEXEC);
    if (file < 0)
        return error_from_errno(errno, "memfd_create");
    CLEANUP_FREE char *output = must_asprintf("/proc/self/fd/%d", file);
    struct count_result result;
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
