#include "collect/child.h"

#include <errno.h>
#include <fcntl.h>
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

/* Job control acts on the whole process group, and faults are tacho's own. */
static sigset_t signals_to_watch(void) {
    static const int left_alone[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGSEGV,
                                     SIGBUS,  SIGILL,  SIGFPE,  SIGTRAP, SIGSYS};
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

/* tacho needs a descriptor for each running process, and memory files larger than any that it writes to disk. */
static void raise_own_limits(void) {
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_FSIZE};
    for (size_t i = 0; i < LENGTH_OF(resources); i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) == 0)
            setrlimit(resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
}

struct error *child_init(struct child *child, void (*start)(void *), void *argument) {
    *child = (struct child){.gate = -1, .signals = -1};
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
    raise_own_limits();
    return NULL;
}

void child_kill(struct child *child) {
    if (!child->pid || child->has_ended)
        return;
    kill(child->pid, SIGKILL);
    waitpid(child->pid, &child->status, 0);
    child->has_ended = true;
}

void child_deinit(struct child *child) {
    child_kill(child);
    cleanup_close(&child->gate);
    cleanup_close(&child->signals);
}

void child_release(struct child *child) {
    /* Whoever is at the other end of the command's input or output must see it close when the command closes it. */
    CLEANUP_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    if (write(child->gate, "", 1) != 1)
        kill(child->pid, SIGKILL);
}

/* The terminal signals the whole process group, except that a hang-up goes to the session's leader alone. */
static bool is_for_child(const struct child *child, const struct signalfd_siginfo *signal) {
    if (signal->ssi_code > 0)
        return signal->ssi_signo == SIGHUP && getsid(0) == getpid();
    return signal->ssi_pid != (uint32_t)child->pid && signal->ssi_pid != (uint32_t)getpid();
}

void child_attend(struct child *child) {
    struct signalfd_siginfo signal;
    while (read(child->signals, &signal, sizeof signal) == sizeof signal)
        if (!child->has_ended && is_for_child(child, &signal))
            kill(child->pid, (int)signal.ssi_signo);
    if (!child->has_ended)
        child->has_ended = waitpid(child->pid, &child->status, WNOHANG) == child->pid;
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
