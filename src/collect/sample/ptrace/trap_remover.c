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
#include "collect/sample/ptrace/timers.h"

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
    if (ptrace(PTRACE_SEIZE, tid, NULL, TRACE_FAMILY) == 0)
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}

/* Adds the children that tacho had yet to meet. Returns whether there was any thread that had not been tried. */
static bool seize_new_threads(pid_list *pids, pid_t tacho, struct map *tried) {
    size_t before = tried->count;
    for (size_t i = 0; i < pids->count; i++) {
        CLEANUP_ARRAY pid_list threads = procfs_threads(pids->items[i]);
        array_for_each (tid, &threads) {
            if (map_get(tried, (uint64_t)*tid) != MAP_MISSING)
                continue;
            map_set(tried, (uint64_t)*tid, 1);
            seize(*tid, tacho);
            procfs_add_children(*tid, pids);
        }
    }
    return tried->count > before;
}

/* Returns the signal to resume with. If a trap is the program's own as well as tacho's, it comes again. */
static int handle_signal(pid_t tid, int signal) {
    siginfo_t info = {0};
    ptrace(PTRACE_GETSIGINFO, tid, NULL, &info);
    bool had_traps = float_unit_disarm(tid);
    if (signal == SIGFPE && is_float_trap(&info))
        return had_traps ? 0 : SIGFPE;
    bool is_sample = signal == TIMER_SIGNAL && is_injected_timer_signal(&info);
    if (is_sample || tracee_ignores(tid, signal))
        tracee_hide_interruption(tid);
    return is_sample ? 0 : signal;
}

/* A thread that has just trapped comes here first. Its traps stay until the signal's stop, to show whose it was. */
static void handle_event_stop(pid_t tid, bool is_job_stop) {
    if (!sigfpe_is_imminent(tid))
        float_unit_disarm(tid);
    if (!is_job_stop)
        tracee_hide_interruption(tid);
    ptrace(is_job_stop ? PTRACE_LISTEN : PTRACE_CONT, tid, NULL, 0);
}

static void handle_stop(pid_t tid, int event, int signal) {
    if (event == PTRACE_EVENT_EXEC)
        ptrace(PTRACE_DETACH, tid, NULL, 0);
    else if (event == PTRACE_EVENT_STOP)
        handle_event_stop(tid, signal != SIGTRAP);
    else
        ptrace(PTRACE_CONT, tid, NULL, event ? 0 : handle_signal(tid, signal));
}

static _Noreturn void stand_by(int socket, pid_t tacho) {
    become_attendant("trap-remover", socket);
    pid_list pids = follow_until_closed();
    struct map tried = {0};
    while (seize_new_threads(&pids, tacho, &tried))
        continue;
    int status;
    for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0;)
        if (WIFSTOPPED(status))
            handle_stop(tid, status >> 16, WSTOPSIG(status));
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
