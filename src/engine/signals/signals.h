/* The engine owns the real signal handlers, and runs the program's as translated code.
 *
 * A signal first arrives, in the engine's handler, which notes it and arms the counter trap. It is delivered at the
 * next instruction boundary, in a frame like the kernel's, which holds the program's own addresses. */
#pragma once

#include "engine/thread.h"

/* Learns the dispositions that the process has inherited. */
void signals_init(struct process *process);

void signals_install_fault_handlers(const struct process *process);

/* The real handler. */
void signals_arrive(int number, siginfo_t *info, void *kernel_context);

/* Enters the handlers of all arrivals. The thread is at a boundary. */
void signals_deliver(struct thread *thread);

/* Faults that the engine finds before the processor can. */
void signals_raise_fetch_fault(struct thread *thread, uintptr_t address);
void signals_raise_illegal_instruction(struct thread *thread);
void signals_raise_bad_frame(struct thread *thread);

_Noreturn void signals_die(int number);

/* Blocks everything and gives the program's mask. Returns false, having changed nothing, if a signal must be delivered
 * first. */
bool signals_block_all(struct thread *thread, uint64_t *program_mask);
void signals_set_program_mask(struct thread *thread, uint64_t mask);

/* With everything blocked, lets a pending signal end or stop the process. A child does not inherit one, so it would
 * miss a Ctrl-C that came while the engine prepared for it. The caller holds the engine lock. */
void signals_admit_unhandled(const struct thread *thread, uint64_t program_mask);

/* Makes the kernel's state the program's own, for exec to inherit, and takes it back if exec fails. */
void signals_hand_over(struct thread *thread);
void signals_take_back(struct thread *thread);

/* Makes the kernel's disposition match the program's action. */
void signals_install(int number, const struct signal_action *action);

bool signals_is_on_alternate_stack(const struct thread *thread, uintptr_t stack_pointer);

/* sigaltstack, on values that have been copied in. */
stack_t signals_describe_alternate_stack(const struct thread *thread);
int signals_set_alternate_stack(struct thread *thread, stack_t stack);

/* The system calls. */
long signals_sigaction(struct thread *thread, const uint64_t arguments[6]);
long signals_sigprocmask(struct thread *thread, const uint64_t arguments[6]);
long signals_sigaltstack(struct thread *thread, const uint64_t arguments[6]);
long signals_sigreturn(struct thread *thread, const uint64_t arguments[6]);
