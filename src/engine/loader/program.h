/* Does for the program what the kernel's exec would have done. */
#pragma once

#include "engine/loader/initial_stack.h"

/* Maps the open program and its interpreter, notes their code and the vDSO's, and completes the auxiliary vector.
 * Closes the file. Returns the address of the first instruction. */
uintptr_t program_load(int file, const struct initial_stack *stack);
