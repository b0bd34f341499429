/* Translates a planned fragment, block by block: the program's instructions, one counter for each block, and the code
 * that leaves it. The caller holds the engine lock. */
#pragma once

#include "engine/cache/blocks.h"

/* The translation of the code at an address, made if there is none. NULL if the address is not executable. */
const uint8_t *fragment_for(uintptr_t address, enum door door, run_mode mode);

/* Translates executable code at the end of the hot code, in place of any translation that there is. */
void fragment_translate_here(uintptr_t address, run_mode mode);

/* The same for volatile code whose translation at the given offset has found its bytes changed. */
const uint8_t *fragment_replace(uintptr_t address, uint32_t stale_code, run_mode mode);
