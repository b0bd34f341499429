#include "collect/witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"

/* `pkill tacho` means tacho alone, so the witness gives up the name, and the arguments that follow it in memory. */
static void disguise(void) {
    prctl(PR_SET_NAME, "signal-witness");
    if (*environ && *environ > program_invocation_name)
        memset(program_invocation_name, 0, (size_t)(*environ - program_invocation_name));
}

static _Noreturn void testify(int socket) {
    /* Batch schedulers signal a job's processes one by one. */
    const struct timespec patience = timespec_of(20 * MILLISECOND);
    disguise();
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (int signal; read(STDIN_FILENO, &signal, sizeof signal) == sizeof signal;) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, signal);
        bool saw = sigtimedwait(&only, NULL, &patience) == signal;
        send(STDIN_FILENO, &saw, sizeof saw, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

void witness_init(struct witness *witness) {
    int pair[2];
    *witness = (struct witness){.socket = -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
        return;
    *witness = (struct witness){fork(), pair[0]};
    if (witness->pid == 0)
        testify(pair[1]);
    close(pair[1]);
}

void witness_deinit(struct witness *witness) {
    cleanup_close(&witness->socket);
    if (witness->pid > 0 && waitpid(witness->pid, NULL, WNOHANG) == 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
}

bool witness_saw(const struct witness *witness, int signal) {
    bool saw = false;
    if (send(witness->socket, &signal, sizeof signal, MSG_NOSIGNAL) != sizeof signal)
        return false;
    /* It may have been stopped with the group, and tacho continued alone. */
    if (waitpid(witness->pid, NULL, WNOHANG | WUNTRACED) == witness->pid)
        kill(witness->pid, SIGCONT);
    return read(witness->socket, &saw, sizeof saw) == sizeof saw && saw;
}
