/* The DWARF expressions of CFI, as libdw decodes them (DWARF 5, section 2.5). */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/memory.h"
#include "unwind/registers_x86_64.h"

struct expression_context {
    const struct frame_registers *registers;
    struct stack_memory *memory;
    uint64_t cfa;
};

/* The result is an address, unless `is_value` is set. False if it needs what is not known, or is malformed. */
bool expression_evaluate(const Dwarf_Op *operations, size_t count, const struct expression_context *context,
                         uint64_t *result, bool *is_value);
