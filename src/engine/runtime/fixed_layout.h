/* The addresses of a repeatable run. The engine chooses them itself, because containers refuse to turn the kernel's
 * randomisation off. They lie below anything that the kernel chooses, so the engine's own memory cannot shift them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FIXED_HEAP_START UINT64_C(0x540000000000)
#define FIXED_MAPPINGS_START UINT64_C(0x560000000000)
#define FIXED_MAPPINGS_END UINT64_C(0x6e0000000000)
#define FIXED_STACK_START UINT64_C(0x6f0000000000)

/* mmap at the next fixed address, or wherever the kernel likes if the run is not repeatable. */
long fixed_layout_map(size_t size, int protection, int flags, int file, uint64_t offset);

/* The same, for inaccessible pages. */
long fixed_layout_reserve(size_t size);

/* Says that a range is free again. Only the latest is used again. */
void fixed_layout_give_back(uintptr_t start, size_t size);
