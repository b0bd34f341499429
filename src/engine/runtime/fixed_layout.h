/* The addresses of a repeatable run. The engine chooses them itself, because containers refuse to turn the kernel's
 * randomisation off. They lie below anything that the kernel chooses, so the engine's own memory cannot shift them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FIXED_HEAP_START UINT64_C(0x540000000000)
#define FIXED_MAPPINGS_START UINT64_C(0x560000000000)
#define FIXED_MAPPINGS_END UINT64_C(0x6e0000000000)
#define FIXED_STACK_START UINT64_C(0x6f0000000000)

/* The address to suggest to mmap for a new mapping, or 0 if the run is not repeatable. */
uintptr_t fixed_layout_take(size_t size);

/* Says that a range is free again. Only the latest is used again. */
void fixed_layout_give_back(uintptr_t start, size_t size);

/* Follows the mmap to which the address was suggested. */
void fixed_layout_confirm(uintptr_t suggested, size_t size, long result);

/* Inaccessible pages at the next address, or wherever the kernel likes if the run is not repeatable. Like mmap. */
long fixed_layout_reserve(size_t size);
