#include "collect/child.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/array.h"
#include "base/memory.h"

struct error *find_command(const char *name, char **path) {
    *path = strchr(name, '/') ? must_strdup(name) : NULL;
    CLEANUP_FREE char *folders = must_strdup(getenv("PATH") ?: "/bin:/usr/bin");
    CLEANUP_FREE char *unusable = NULL;
    for (char *rest = folders; rest && !*path;) {
        const char *folder = strsep(&rest, ":");
        CLEANUP_FREE char *candidate = must_asprintf("%s/%s", *folder ? folder : ".", name);
        struct stat status;
        if (stat(candidate, &status) != 0 || S_ISDIR(status.st_mode))
            continue;
        if (eaccess(candidate, X_OK) == 0)
            *path = TAKE(candidate);
        else if (!unusable)
            unusable = TAKE(candidate);
    }
    if (!*path)
        *path = TAKE(unusable);
    if (*path)
        return NULL;
    if (*name && access(name, X_OK) == 0)
        return error_create("%s: command not found (for the file in this folder, write ./%s)", name, name);
    return error_create("%s: command not found", name);
}

/* Faults are tacho's own. */
static sigset_t signals_to_watch(void) {
    static const int left_alone[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigset_t set;
    sigfillset(&set);
    for (size_t i = 0; i < LENGTH_OF(left_alone); i++)
        sigdelset(&set, left_alone[i]);
    return set;
}

static _Noreturn void wait_at_gate(int gate, void (*start)(void *), void *argument) {
    char go;
    if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1)
        start(argument);
    _exit(EXIT_FAILURE);
}

void raise_own_limits(void) {
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_FSIZE};
    for (size_t i = 0; i < LENGTH_OF(resources); i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) == 0)
            setrlimit(resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
}

struct error *fit_memory_limit(void) {
    enum { LEAST_MEMORY = 128 << 20 };
    if (memory_limit() < LEAST_MEMORY)
        return error_create("the memory limit (ulimit -v and -d) must be at least %d KiB", LEAST_MEMORY >> 10);
    /* Another arena would take 64 MiB of addresses before it held anything. */
    if (memory_limit() != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
    return NULL;
}

struct error *child_init(struct child *child, void (*start)(void *), void *argument) {
    *child = (struct child){.gate = -1, .signals = -1, .witness.socket = -1};
    int gate[2];
    sigset_t watched = signals_to_watch(), original_mask;
    child->signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
    if (child->signals < 0 || pipe2(gate, O_CLOEXEC) != 0)
        return error_from_errno(errno, "cannot prepare to start the command");
    CLEANUP_CLOSE int child_end = gate[0];
    child->gate = gate[1];

    /* If SIGCHLD stayed ignored, the kernel would discard the child's status. */
    struct sigaction original_action;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_action);
    sigprocmask(SIG_BLOCK, &watched, &original_mask);
    pid_t pid = fork();
    if (pid < 0)
        return error_from_errno(errno, "cannot start a process");
    if (pid == 0) {
        close(child->gate);
        sigaction(SIGCHLD, &original_action, NULL);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        wait_at_gate(child_end, start, argument);
    }
    child->pid = pid;
    witness_init(&child->witness);
    raise_own_limits();
    return NULL;
}

void child_kill(struct child *child) {
    if (!child->pid || child->has_ended)
        return;
    kill(child->pid, SIGKILL);
    while (waitpid(child->pid, &child->status, 0) > 0 && WIFSTOPPED(child->status))
        continue;
    child->has_ended = true;
}

void child_deinit(struct child *child) {
    child_kill(child);
    witness_deinit(&child->witness);
    usage_meter_destroy(child->meter);
    cleanup_close(&child->gate);
    cleanup_close(&child->signals);
}

void child_release(struct child *child) {
    /* Whoever is at the other end of the command's input or output must see it close when the command closes it. */
    CLEANUP_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    child->meter = usage_meter_create();
    if (write(child->gate, "", 1) != 1)
        kill(child->pid, SIGKILL);
}

static bool is_for_child(struct child *child, const struct signalfd_siginfo *signal) {
    int number = (int)signal->ssi_signo;
    bool is_own_limit = number == SIGXCPU && signal->ssi_code == SI_KERNEL;
    if (number == SIGCHLD || signal->ssi_pid == (uint32_t)getpid() || is_own_limit)
        return false;
    bool went_to_group = witness_saw(&child->witness, number);
    if (signal->ssi_pid == (uint32_t)child->pid)
        return false;
    return !went_to_group || (signal->ssi_code <= 0 && getpgid(child->pid) != getpgrp());
}

/* The shell sees only tacho. It stops after the child, which may need tacho's help to get that far. */
void child_follow_stop(struct child *child) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, child->stop_signal);
    (void)raise(child->stop_signal);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
    child->stop_signal = 0;
}

void child_reap(struct child *child) {
    struct rusage usage = {0};
    usage_meter_observe_ended(child->meter, child->pid);
    wait4(child->pid, &child->status, __WALL, &usage);
    usage_meter_stop(child->meter, &usage);
    child->has_ended = true;
}

static void check_on(struct child *child) {
    siginfo_t change = {0};
    if (waitid(P_PID, (id_t)child->pid, &change, WSTOPPED | WCONTINUED | WNOHANG) == 0 && change.si_pid)
        child->is_stopped = change.si_code == CLD_STOPPED;
    /* Orphans come to tacho if it adopts them, or is a container's first process. Their ends must be waited for too. */
    while (!child->has_ended && waitid(P_ALL, 0, &change, WEXITED | WNOHANG | WNOWAIT) == 0 && change.si_pid) {
        if (change.si_pid == child->pid)
            child_reap(child);
        else
            waitpid(change.si_pid, NULL, 0);
    }
}

void child_attend(struct child *child) {
    struct signalfd_siginfo signal;
    while (read(child->signals, &signal, sizeof signal) == sizeof signal) {
        int number = (int)signal.ssi_signo;
        if (!child->has_ended && is_for_child(child, &signal))
            kill(child->pid, number);
        if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU || number == SIGCONT)
            child->stop_signal = number == SIGCONT ? 0 : number;
    }
    if (!child->has_ended && !child->is_traced)
        check_on(child);
    if (child->stop_signal && child->is_stopped)
        child_follow_stop(child);
}

void child_record_ending(const struct child *child, struct profile *profile, run_id id) {
    struct run *run = &profile->runs.items[id];
    run->ending = WIFEXITED(child->status) ? RUN_EXITED : RUN_KILLED;
    run->status = (uint32_t)(WIFEXITED(child->status) ? WEXITSTATUS(child->status) : WTERMSIG(child->status));
}

void exit_like(int status) {
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    int number = WTERMSIG(status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    /* tacho's core must not replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    (void)signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    kill(getpid(), number);
    exit(128 + number);
}
