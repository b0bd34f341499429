#include "engine/context_x86_64.h"
#include "engine/loader/library.h"
#include "engine/runtime/failure.h"
#include "engine/runtime/linux.h"

#include <asm/prctl.h>
#include <cpuid.h>

/* SSE, AVX and the three parts of AVX-512: all that compiled integer code could touch. */
enum { VECTOR_FEATURES = 0xe6 };

static _Alignas(64) char vector_state[4096];
static uint64_t thread_control_block[8];
static uintptr_t program_fs;
static bool has_fs_instructions;

void library_prepare_calls(uint64_t capabilities) {
    enum { CAPABILITY_FSGSBASE = 2 };
    unsigned a, b, features, d;
    has_fs_instructions = capabilities & CAPABILITY_FSGSBASE;
    __cpuid(1, a, b, features, d);
    if (!(features & bit_OSXSAVE))
        engine_fail(0, "this processor lacks the XSAVE instructions, which the engine needs");
}

static void set_fs(uintptr_t base) {
    if (has_fs_instructions)
        __asm__ volatile("wrfsbase %0" : : "r"(base) : "memory");
    else
        LINUX(SYS_arch_prctl, ARCH_SET_FS, base);
}

void library_enter(void) {
    guarded_xsave(vector_state, VECTOR_FEATURES);
    if (has_fs_instructions)
        __asm__ volatile("rdfsbase %0" : "=r"(program_fs));
    else
        LINUX(SYS_arch_prctl, ARCH_GET_FS, &program_fs);
    set_fs((uintptr_t)thread_control_block);
}

void library_leave(void) {
    set_fs(program_fs);
    guarded_xrstor(vector_state, VECTOR_FEATURES);
}
