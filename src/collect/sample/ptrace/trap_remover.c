#include "collect/sample/ptrace/trap_remover.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "collect/attendant.h"
#include "collect/procfs.h"
#include "collect/sample/ptrace/float_unit_x86_64.h"
#include "collect/sample/ptrace/sigfpe.h"

/* Each message is a pid to add, or the negative of one to forget. */
static pid_list follow_until_closed(void) {
    pid_list pids = {0};
    for (pid_t pid; read(STDIN_FILENO, &pid, sizeof pid) == sizeof pid;) {
        for (size_t i = pids.count; i-- > 0;)
            if (pids.items[i] == abs(pid))
                pids.items[i] = pids.items[--pids.count];
        if (pid > 0)
            array_push(&pids, pid);
    }
    return pids;
}

/* The kernel closes tacho's files a moment before it lets the threads go. */
static void seize(pid_t tid, pid_t tacho) {
    while ((pid_t)procfs_status_field(tid, "TracerPid", 10) == tacho)
        sched_yield();
    if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0)
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}

/* Returns whether there was any that had not been tried. */
static bool seize_new_threads(const pid_list *pids, pid_t tacho, struct map *tried) {
    size_t before = tried->count;
    array_for_each (pid, pids) {
        CLEANUP_ARRAY pid_list threads = procfs_threads(*pid);
        array_for_each (tid, &threads) {
            if (map_get(tried, (uint64_t)*tid) == MAP_MISSING)
                seize(*tid, tacho);
            map_set(tried, (uint64_t)*tid, 1);
        }
    }
    return tried->count > before;
}

/* The signal of a trap is dropped. If the trap is the program's own, it comes again. */
static void release(pid_t tid, int status) {
    siginfo_t info;
    int signal = status >> 16 ? 0 : WSTOPSIG(status);
    /* A thread that has just trapped stops for the interruption first. */
    if (!signal && WSTOPSIG(status) == SIGTRAP && sigfpe_is_imminent(tid)) {
        ptrace(PTRACE_CONT, tid, NULL, 0);
        return;
    }
    if (status >> 8 == (SIGTRAP | PTRACE_EVENT_STOP << 8))
        tracee_hide_interruption(tid);
    if (signal == SIGFPE && ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 && is_float_trap(&info))
        signal = 0;
    float_unit_arm(&(struct float_unit){0}, tid, 0);
    ptrace(PTRACE_DETACH, tid, NULL, signal);
}

static _Noreturn void stand_by(int socket, pid_t tacho) {
    /* A first thread that has ended reports nothing until the others have. */
    enum { MOST_SECONDS = 10 };
    become_attendant("trap-remover", socket);
    pid_list pids = follow_until_closed();
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    alarm(MOST_SECONDS);
    struct map tried = {0};
    while (seize_new_threads(&pids, tacho, &tried))
        continue;
    int status;
    for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0;)
        if (WIFSTOPPED(status))
            release(tid, status);
    _exit(EXIT_SUCCESS);
}

void trap_remover_init(struct trap_remover *remover) {
    int pair[2];
    pid_t tacho = getpid();
    *remover = (struct trap_remover){.socket = -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return;
    *remover = (struct trap_remover){fork(), pair[0]};
    if (remover->pid == 0)
        stand_by(pair[1], tacho);
    close(pair[1]);
}

void trap_remover_deinit(struct trap_remover *remover) {
    end_attendant(remover->pid);
    cleanup_close(&remover->socket);
}

void trap_remover_add(const struct trap_remover *remover, pid_t pid) {
    send(remover->socket, &pid, sizeof pid, MSG_NOSIGNAL);
}

void trap_remover_forget(const struct trap_remover *remover, pid_t pid) {
    trap_remover_add(remover, -pid);
}
