/* What a program can learn of the processor and the kernel's oldest entry, and instructions that neither may know. */
#include "scenario.h"

#include <cpuid.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <x86intrin.h>

static sigjmp_buf escape;

static void give_up(int number) {
    siglongjmp(escape, number);
}

static void vsyscall(void) {
    signal(SIGSEGV, give_up);
    if (sigsetjmp(escape, 1)) {
        puts("the kernel has none");
        return;
    }
    time_t now = ((time_t(*)(time_t *))0xffffffffff600400)(NULL);
    printf("%d\n", labs(now - time(NULL)) < 5);
}

extern const char new_instruction[], after_new_instruction[];

static void skip(int number, siginfo_t *info, void *context) {
    greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    CHECK(number == SIGILL && info->si_addr == new_instruction && *pc == (greg_t)new_instruction);
    *pc = (greg_t)after_new_instruction;
}

/* cmpbexadd [r10], r11, rax: it runs if the processor has it, and else raises SIGILL. */
KEEP static void newer_than_the_decoder(void) {
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = skip, .sa_flags = SA_SIGINFO}, NULL);
    long word = 3, compared;
    __asm__ volatile("mov %2, %%r10; mov $5, %%r11d\n"
                     "new_instruction: .byte 0xc4, 0x42, 0xf9, 0xe6, 0x1a\n"
                     "after_new_instruction: mov %%r11, %0"
                     : "=r"(compared), "+m"(word)
                     : "r"(&word), "a"(4L)
                     : "r10", "r11", "cc");
    printf("%ld %ld\n", word, compared);
}

static void identity(void) {
    unsigned words[13] = {0};
    for (unsigned piece = 0; piece < 3; piece++)
        __cpuid(0x80000002 + piece, words[4 * piece], words[4 * piece + 1], words[4 * piece + 2], words[4 * piece + 3]);
    printf("%s\n%ld %d\n", (char *)words, sysconf(_SC_LEVEL3_CACHE_SIZE), !!__builtin_cpu_supports("avx512f"));
}

static void time_stamps(void) {
    uint64_t first = __rdtsc();
    CHECK(__rdtsc() > first);
    printf("%lu\n", first);
}

static volatile sig_atomic_t ticks;

static void wipe_vectors(int number) {
    (void)number;
    __asm__ volatile("vzeroall");
    ticks++;
}

/* Fills every register, enters the engine in each way that there is, and stores them again. */
#define EACH(numbers, action) ".irp n, " numbers "\n" action "\n.endr\n"
#define LOW "0,1,2,3,4,5,6,7"
#define MIDDLE LOW ",8,9,10,11,12,13,14,15"
#define ALL MIDDLE ",16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define ROUND_TRIP(load, store)                                                      \
    __asm__ volatile(load "mov $39, %%eax; syscall; xor %%eax, %%eax; cpuid\n"       \
                          ".rept 50\n lea 1f(%%rip), %%rax; jmp *%%rax; 1:\n.endr\n" \
                          "2: cmpl $20, %2; jl 2b\n" store                           \
                     :                                                               \
                     : "S"(before), "D"(after), "m"(ticks)                           \
                     : "rax", "rbx", "rcx", "rdx", "r11", "memory", "cc")

static unsigned char before[33 * 64], after[sizeof before];

static void start_ticking(void) {
    for (size_t index = 0; index < sizeof before; index++)
        before[index] = (unsigned char)(index * 7 + index / 64);
    signal(SIGALRM, wipe_vectors);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
}

static void avx_registers(void) {
    start_ticking();
    ROUND_TRIP(EACH(MIDDLE, "vmovdqu \\n * 32(%0), %%ymm\\n"), EACH(MIDDLE, "vmovdqu %%ymm\\n, \\n * 32(%1)"));
    CHECK(memcmp(before, after, (size_t)16 * 32) == 0);
}

static void avx512_registers(void) {
    start_ticking();
    ROUND_TRIP(EACH(ALL, "vmovdqu64 \\n * 64(%0), %%zmm\\n") EACH(LOW, "kmovw 2048 + \\n * 2(%0), %%k\\n"),
               EACH(ALL, "vmovdqu64 %%zmm\\n, \\n * 64(%1)") EACH(LOW, "kmovw %%k\\n, 2048 + \\n * 2(%1)"));
    CHECK(memcmp(before, after, (size_t)32 * 64 + 16) == 0);
}

/* Tiles make a signal frame four times as large, and only in a process that has asked for them. */
static void amx_tiles(void) {
    enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    static const unsigned char one_full_tile[64] = {[0] = 1, [16] = 64, [48] = 16};
    CHECK(syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0);
    start_ticking();
    __asm__ volatile("ldtilecfg %0" : : "m"(one_full_tile));
    ROUND_TRIP("mov $64, %%eax; tileloadd (%0,%%rax), %%tmm0\n", "mov $64, %%eax; tilestored %%tmm0, (%1,%%rax)");
    CHECK(memcmp(before, after, (size_t)16 * 64) == 0);
}

SCENARIO_MAIN(SCENARIO(vsyscall), SCENARIO(newer_than_the_decoder), SCENARIO(identity), SCENARIO(time_stamps),
              SCENARIO(avx_registers), SCENARIO(avx512_registers), SCENARIO(amx_tiles))
