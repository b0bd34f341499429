/* A signal does not say whether it was sent to tacho alone, and must be passed on, or to the whole process group, and
 * has reached the command already. The witness is an idle process in the group that can be asked. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid;
    int socket;
    sigset_t merged; /* came again before it had answered, so that it may have had two as one */
};

/* The signals of interest are blocked. If there can be no witness, it sees nothing. */
void witness_init(struct witness *witness);
void witness_deinit(struct witness *witness);

/* Whether it got the signal too. Each delivery is reported once. */
bool witness_saw(struct witness *witness, int signal);
