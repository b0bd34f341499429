/* Reads an engine's landmarks, to turn a thread that was sampled under the engine into the program's own. */
#pragma once

#include "collect/exact/code_log.h"
#include "collect/sample/address_space.h"

/* Whether the thread is at one of the instructions that make the program's system calls. */
bool landmarks_is_program_call(const struct code_log *log, uint64_t pc);

/* Gives the snapshot the program's pc, and forgets the registers that are the engine's. If the thread was not running
 * the program, returns false and says what it was doing. */
bool landmarks_restore(const struct code_log *log, struct thread_snapshot *snapshot, enum marker *own_work);
