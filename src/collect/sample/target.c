#include "collect/sample/target.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "collect/calls/counter.h"
#include "collect/procfs.h"

/* Like a shell, which takes text with no #! line as a script, but not a binary that the kernel refuses. */
static bool is_text(const char *path) {
    char start[257];
    CLEANUP_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = procfs_reread(fd, start, sizeof start);
    return length == (ssize_t)strlen(start) && start[0] != '\177';
}

void launch_command(void *argument) {
    const struct launch *launch = argument;
    if (launch->counter)
        call_counter_exec(launch->counter, launch->path, launch->arguments);
    else
        execv(launch->path, launch->arguments);
    int errnum = errno;
    if (!launch->counter && errnum == ENOEXEC && is_text(launch->path))
        execvp(launch->path, launch->arguments);
    _exit(write(launch->failure_pipe[1], &errnum, sizeof errnum) < 0 ? EXIT_FAILURE : EXIT_CANNOT_RUN);
}

static const char *cause_of(const char *path, int errnum, bool *exists) {
    struct stat file;
    *exists = stat(path, &file) == 0;
    if (!*exists)
        return errno == ENOENT ? "it is missing" : "it is out of reach";
    if (S_ISDIR(file.st_mode))
        return "it is a directory";
    if (errnum == ENOENT)
        return "its interpreter is missing (or its #! line ends in CRLF)";
    if (errnum == ENOEXEC)
        return "it is cut short, for another processor, or no program at all";
    return errnum == EACCES ? "it is not executable" : "the kernel refused it";
}

struct error *launch_confirm(struct launch *launch, int *error_status) {
    int errnum;
    bool exists;
    if (read(launch->failure_pipe[0], &errnum, sizeof errnum) != sizeof errnum)
        return NULL;
    const char *cause = cause_of(launch->path, errnum, &exists);
    *error_status = !exists && errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    return error_from_errno(errnum, "cannot run %s: %s", launch->path, cause);
}

struct error *check_attachable(pid_t pid) {
    pid_t process = (pid_t)procfs_status_field(pid, "Tgid", 10);
    if (!process || (procfs_state(pid, pid) == 'Z' && procfs_status_field(pid, "Threads", 10) == 1))
        return error_create("no such process: %d has ended, or never was; ps lists those that are running", pid);
    if (process != pid)
        return error_create("%d is a thread; give its process, %d", pid, process);
    if (pid == getpid())
        return error_create("process %d is tacho itself; give the program's pid", pid);
    /* The kernel applies the same test to this file as to perf and ptrace. */
    CLEANUP_CLOSE int maps = procfs_open(pid, pid, "maps");
    if (maps >= 0)
        return NULL;
    uid_t owner = (uid_t)procfs_status_field(pid, "Uid", 10);
    if (owner != geteuid())
        return error_create(
            "no permission for process %d: it belongs to another user (uid %u); run tacho as that user or as root", pid,
            owner);
    return error_create("no permission for process %d: it has privileges, or has protected itself; run tacho as root",
                        pid);
}

struct error *watch_attachment_signals(int *fd) {
    static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < LENGTH_OF(watched); i++)
        sigaddset(&set, watched[i]);
    (void)signal(SIGCHLD, SIG_DFL);
    (void)signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_BLOCK, &set, NULL);
    *fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    return *fd < 0 ? error_from_errno(errno, "cannot watch for signals") : NULL;
}
