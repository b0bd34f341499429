/* One step from a frame's registers to its caller's. Nothing here judges whether the result makes sense. */
#pragma once

#include "unwind/memory.h"
#include "unwind/rule.h"

enum step_result { STEP_DONE, STEP_NEEDS_REGISTER, STEP_FAILED };

/* The registers change only if the step is done. `cfa` is set as soon as it is known. */
enum step_result step_by_rule(const struct rule *rule, struct stack_memory *memory, struct frame_registers *registers,
                              uint64_t *cfa);

/* The rule of a function that has pushed its caller's frame pointer and set up its own. */
struct rule frame_pointer_rule(unsigned word_size);
