/* The few instructions that cannot simply be copied, since they would show the engine, disturb it or leave it. The
 * caller holds the engine lock. */
#pragma once

#include "engine/thread.h"

/* The thread's pc is just past the instruction at the site, and is changed if control goes elsewhere. */
void emulate_instruction(struct thread *thread, uintptr_t site);

/* The kernel's page of three functions, which old static programs call. It cannot be read. */
static inline bool is_vsyscall(uintptr_t address) {
    return address >> 12 == UINT64_C(0xffffffffff600000) >> 12;
}

/* If the thread's pc is one of those functions, calls it and moves the pc to the return address. */
bool emulate_vsyscall(struct thread *thread);
