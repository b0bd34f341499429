/* Rules for code that has no CFI, found by following its instructions to a return and tracking what they do to the
 * stack. That serves for start-up stubs, PLTs and hand-written assembly. */
#pragma once

#include "resolve/elf_file.h"
#include "resolve/function_map.h"
#include "unwind/rule.h"

struct machine_code {
    struct span bytes;
    uint64_t address;
    unsigned word_size;
    const struct function_map *functions; /* or NULL */
};

/* For a frame that is about to run the instruction at `address`. False if no return can be reached. */
bool simulate_to_return(const struct machine_code *code, uint64_t address, struct rule *rule);

/* How far the function's first instructions move the stack pointer: the least that its frame can take. */
uint64_t simulate_prologue(const struct machine_code *code, uint64_t entry);
