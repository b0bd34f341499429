/* A thread with floating-point traps and no tracer dies of its next exception. The remover is an idle process that
 * turns the traps off if tacho is killed.
 *
 * A program can bring them back at any later time, from a signal's frame, a coroutine's context or a saved environment.
 * So the remover stays the tracer of each process, and of its forks, until that ends or calls exec. */
#pragma once

#include <sys/types.h>

struct trap_remover {
    pid_t pid;
    int socket;
};

/* While tacho has only one thread. If there can be no remover, it does nothing. */
void trap_remover_init(struct trap_remover *remover);
void trap_remover_deinit(struct trap_remover *remover);

/* A process is forgotten before it is reaped, since its pid may then go to another. */
void trap_remover_add(const struct trap_remover *remover, pid_t pid);
void trap_remover_forget(const struct trap_remover *remover, pid_t pid);
