#include "engine/loader/fixed_stack.h"

#include "engine/runtime/failure.h"
#include "engine/runtime/fixed_layout.h"
#include "engine/runtime/linux.h"
#include "engine/syscalls/fixed_random.h"

#include <string.h>
#include <sys/mman.h>

enum {
    RANDOM_BYTES = 16,
    /* The strings stay in place until there are some 2,000 arguments and variables. */
    VECTORS_UNIT = 16 << 10,
    /* Every x86-64 processor has these: FPU, TSC, CX8, CMOV, MMX, FXSR, SSE and SSE2. */
    BASIC_FEATURES = 0x07808111,
    /* Enough for the real processor's state, AMX included, which signal frames still hold. */
    SIGNAL_FRAME_SIZE = 12 << 10,
};

static const char platform[] = "x86_64";

static const uint8_t kept_types[] = {AT_PAGESZ, AT_CLKTCK, AT_PHDR, AT_PHENT, AT_PHNUM, AT_BASE,  AT_FLAGS,
                                     AT_ENTRY,  AT_UID,    AT_EUID, AT_GID,   AT_EGID,  AT_SECURE};

static uintptr_t put_string(char **text, const char *string) {
    size_t size = strlen(string) + 1;
    *text += size;
    return (uintptr_t)memcpy(*text - size, string, size);
}

static uintptr_t *put_strings(uintptr_t *vector, char **text, char *const *strings) {
    while (*strings)
        *vector++ = put_string(text, *strings++);
    return vector + 1;
}

static void put_auxiliary(Elf64_auxv_t *entry, char **text, const struct initial_stack *given, const char *random) {
    for (size_t index = 0; index < sizeof kept_types; index++)
        *entry++ = (Elf64_auxv_t){kept_types[index], {initial_stack_get(given, kept_types[index])}};
    *entry++ = (Elf64_auxv_t){AT_HWCAP, {BASIC_FEATURES}};
    *entry++ = (Elf64_auxv_t){AT_HWCAP2, {0}};
    *entry++ = (Elf64_auxv_t){AT_MINSIGSTKSZ, {SIGNAL_FRAME_SIZE}};
    *entry++ = (Elf64_auxv_t){AT_RANDOM, {(uintptr_t)random}};
    *entry++ = (Elf64_auxv_t){AT_PLATFORM, {(uintptr_t)random + RANDOM_BYTES}};
    *entry = (Elf64_auxv_t){AT_EXECFN, {put_string(text, (const char *)initial_stack_get(given, AT_EXECFN))}};
}

static size_t size_of_strings(char *const *strings) {
    size_t size = 0;
    while (*strings)
        size += strlen(*strings++) + 1;
    return size;
}

struct initial_stack fixed_stack_create(struct thread *thread, const struct initial_stack *given) {
    size_t pointers_size = (size_t)((char *)given->auxiliary - (char *)given->start);
    size_t vectors_size = (pointers_size + PAGE_BYTES + VECTORS_UNIT - 1) & -(size_t)VECTORS_UNIT;
    size_t text_size = RANDOM_BYTES + sizeof platform + size_of_strings(given->arguments) +
                       size_of_strings(given->environment) + strlen((char *)initial_stack_get(given, AT_EXECFN)) + 1;
    long result =
        LINUX(SYS_mmap, FIXED_STACK_START - PAGE_BYTES, PAGE_BYTES + vectors_size + text_size, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_FIXED_NOREPLACE, -1, 0);
    if (result != FIXED_STACK_START - PAGE_BYTES)
        engine_fail(linux_failed(result) ? (int)-result : EEXIST, "cannot put the stack at a fixed address");

    uintptr_t *start = (uintptr_t *)FIXED_STACK_START;
    char *random = (char *)start + vectors_size, *text = random + RANDOM_BYTES;
    fixed_random_fill(thread, random, RANDOM_BYTES);
    put_string(&text, platform);
    *start = *given->start;
    uintptr_t *environment = put_strings(start + 1, &text, given->arguments);
    Elf64_auxv_t *auxiliary = (Elf64_auxv_t *)put_strings(environment, &text, given->environment);
    put_auxiliary(auxiliary, &text, given, random);
    return initial_stack_parse(start);
}
