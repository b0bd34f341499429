/* Turns counting on and off: instrumentation for the whole image, and collection for each thread. */
#pragma once

#include "engine/modes.h"
#include "engine/thread.h"

/* Needs no lock. */
run_mode thread_mode(const struct thread *thread);

/* Gives a new thread the switches that the run began with. The caller holds the engine lock. */
void switches_begin(struct thread *thread);

/* Follows what other threads and the supervisor have ordered. The thread is at a boundary. */
void switches_update(struct thread *thread);

/* Carries out the request that the thread's rax points at, as tacho.h makes them. The thread is at a boundary. */
void switches_serve_request(struct thread *thread);
