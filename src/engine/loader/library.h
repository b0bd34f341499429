/* Just enough of a dynamic linker for the engine itself and for Zydis, which distributions ship only as a shared
 * library. So the program's process holds no second C library, and its LD_ variables never touch the engine. */
#pragma once

#include <elf.h>
#include <stdint.h>

extern const char engine_header[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));

struct library {
    uintptr_t bias;
    const Elf64_Sym *symbols;
    const char *names;
    const uint32_t *gnu_hash;
};

/* Must come before any use of a pointer in static data. */
void library_relocate_engine(void);

/* Maps and links the open file, and closes it. It gets memcpy and its kin; any other import is fatal if called. */
struct library library_load(int file);

void *library_function(const struct library *library, const char *name);

/* Around calls into the library, which uses vector registers, and reads its stack canary through fs. The caller holds
 * the engine lock. */
void library_enter(void);
void library_leave(void);

/* Checks the processor. The capabilities are AT_HWCAP2. */
void library_prepare_calls(uint64_t capabilities);
