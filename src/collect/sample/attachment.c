#include "collect/sample/attachment.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "collect/procfs.h"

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
