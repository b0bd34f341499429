/* System calls without a C library. They return a negative errno on failure. */
#pragma once

#include "engine/context_x86_64.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

enum { PAGE_BYTES = 4096 };

static inline long linux_syscall(long number, long a, long b, long c, long d, long e, long f) {
    /* mmap has no argument to spare, but the kernel ignores the upper half of its descriptor. */
    if (number == SYS_mmap)
        e = ENGINE_CALL_MARK | (uint32_t)e;
    else
        f = ENGINE_CALL_MARK;
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define LINUX_PADDED(number, a, b, c, d, e, f, ...) \
    linux_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* LINUX(SYS_close, fd): up to five arguments, or mmap's six, of any integer or pointer type. */
#define LINUX(...) LINUX_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

static inline bool linux_failed(long result) {
    return (unsigned long)result > -4096UL;
}

static inline uintptr_t page_down(uintptr_t address) {
    return address & -(uintptr_t)PAGE_BYTES;
}

static inline uintptr_t page_up(uintptr_t address) {
    return page_down(address + PAGE_BYTES - 1);
}
