#include "collect/witness.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "collect/attendant.h"

struct question {
    int signal, patience;
};

static _Noreturn void testify(int socket) {
    become_attendant("signal-witness", socket);
    for (struct question question; read(STDIN_FILENO, &question, sizeof question) == sizeof question;) {
        struct timespec patience = timespec_of(question.patience);
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, question.signal);
        bool saw = sigtimedwait(&only, NULL, &patience) == question.signal;
        send(STDIN_FILENO, &saw, sizeof saw, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

void witness_init(struct witness *witness) {
    int pair[2];
    *witness = (struct witness){.socket = -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
        return;
    *witness = (struct witness){fork(), .socket = pair[0]};
    if (witness->pid == 0)
        testify(pair[1]);
    close(pair[1]);
}

void witness_deinit(struct witness *witness) {
    cleanup_close(&witness->socket);
    end_attendant(witness->pid);
}

static bool ask(const struct witness *witness, struct question question) {
    bool saw = false;
    if (send(witness->socket, &question, sizeof question, MSG_NOSIGNAL) != sizeof question)
        return false;
    /* It may have been stopped with the group, and tacho continued alone. */
    if (waitpid(witness->pid, NULL, WNOHANG | WUNTRACED) == witness->pid)
        kill(witness->pid, SIGCONT);
    return read(witness->socket, &saw, sizeof saw) == sizeof saw && saw;
}

bool witness_saw(struct witness *witness, int signal) {
    /* Batch schedulers signal a job's processes one by one. */
    enum { PATIENCE = 20 * MILLISECOND };
    bool is_merged = sigismember(&witness->merged, signal);
    bool saw = ask(witness, (struct question){signal, is_merged ? 0 : PATIENCE});
    /* A signal reaches a group's members one by one. This changes nothing, but waits for that to be over. */
    setpgid(0, getpgrp());
    sigset_t pending;
    sigpending(&pending);
    /* Real-time signals queue, and so are never merged. */
    if (saw && signal < SIGRTMIN && sigismember(&pending, signal))
        sigaddset(&witness->merged, signal);
    else
        sigdelset(&witness->merged, signal);
    return saw || is_merged;
}
