/* Preloaded, it kills the process before ptrace call number $FATAL_CALL of those that change or resume a thread. */
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/ptrace.h>

long ptrace(int request, pid_t tid, void *address, void *data) {
    static long calls;
    const char *fatal = getenv("FATAL_CALL");
    if ((request == PTRACE_SETREGS || request == PTRACE_SETSIGMASK || request == PTRACE_INTERRUPT ||
         request == PTRACE_SYSCALL || request == PTRACE_CONT) &&
        fatal && ++calls == strtol(fatal, NULL, 10))
        return raise(SIGKILL);
    long word;
    long result = syscall(SYS_ptrace, request, tid, address, request == PTRACE_PEEKDATA ? &word : data);
    return result == 0 && request == PTRACE_PEEKDATA ? word : result;
}
