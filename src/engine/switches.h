/* Turns counting on and off: instrumentation for the whole image, and collection for each thread. */
#pragma once

#include "engine/cache/objects.h"
#include "engine/thread.h"

/* Needs no lock. */
run_mode thread_mode(const struct thread *thread);

/* The instruction at an address, in the thread's context. The caller holds the engine lock. */
struct code_id thread_code_at(const struct thread *thread, uintptr_t address);

/* Asks for a dump, labelled with the reason and the function's name, or for zeroing. The caller holds the engine lock.
 */
void switches_cut_at(struct thread *thread, enum engine_request_kind kind, const char *reason, struct code_id function);

/* Gives a new thread the switches that the run began with. The caller holds the engine lock. */
void switches_begin(struct thread *thread);

/* Follows what other threads and the supervisor have ordered. The thread is at a boundary. */
void switches_update(struct thread *thread);

/* Carries out the request that the thread's rax points at, as tacho.h makes them. The thread is at a boundary. */
void switches_serve_request(struct thread *thread);
