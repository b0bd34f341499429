/* The initial stack of a repeatable run. It starts at a fixed address, whatever the size of the environment, and its
 * auxiliary vector says the same on every kernel and processor. */
#pragma once

#include "engine/loader/initial_stack.h"
#include "engine/thread.h"

struct initial_stack fixed_stack_create(struct thread *thread, const struct initial_stack *given);
