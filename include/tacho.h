/* Steers `tacho count` from inside a C or C++ program. There is nothing to link. Outside tacho, each request is a dozen
 * instructions that have no effect. With TACHO_DISABLE defined, and on other processors, it is none. */
#ifndef TACHO_H
#define TACHO_H

#if !defined(TACHO_DISABLE) && defined(__GNUC__) && defined(__x86_64__) && defined(__LP64__)

static __inline__ __attribute__((__always_inline__)) unsigned long tacho_request_(unsigned long code,
                                                                                  const char *text) {
    unsigned long words[6] = {0, 0, 0, 0, 0, 0};
    unsigned long answer = 0;
    words[0] = code;
    __builtin_memcpy(&words[1], &text, sizeof text);
    /* Rotations of rdi that add up to two turns, and an exchange of rbx with itself. Bytes suit either asm syntax. */
    __asm__ __volatile__(".byte 0x48, 0xc1, 0xc7, 3, 0x48, 0xc1, 0xc7, 13\n\t"
                         ".byte 0x48, 0xc1, 0xc7, 61, 0x48, 0xc1, 0xc7, 51\n\t"
                         ".byte 0x48, 0x87, 0xdb"
                         : "+d"(answer)
                         : "a"(&words[0])
                         : "cc", "memory");
    return answer;
}

#define TACHO_ASK_(code, text) tacho_request_(code, text)
#define TACHO_TELL_(code, text) ((void)tacho_request_(code, text))

#else

#define TACHO_ASK_(code, text) 0
#define TACHO_TELL_(code, text) ((void)sizeof((text)[0]))

#endif

/* Ends a part of the profile for this process, and starts the next. The label is a C string. */
#define TACHO_DUMP() TACHO_TELL_(0x43540000, "")
#define TACHO_DUMP_AS(label) TACHO_TELL_(0x43540003, label)

/* Discards what this process has collected since its last dump. */
#define TACHO_ZERO() TACHO_TELL_(0x43540001, "")

/* Turns collection off or on for this thread. `tacho count --paused` starts with it off. */
#define TACHO_TOGGLE_COLLECT() TACHO_TELL_(0x43540002, "")

/* For all threads of this process. `tacho count --uninstrumented` starts with instrumentation stopped. */
#define TACHO_START_INSTRUMENTATION() TACHO_TELL_(0x43540004, "")
#define TACHO_STOP_INSTRUMENTATION() TACHO_TELL_(0x43540005, "")

/* Whether the program runs under `tacho count`, even if collection is off. */
#define TACHO_IS_PRESENT() (TACHO_ASK_(0x54410000, "") != 0)

#endif
