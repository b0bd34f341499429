/* Prints "intact" if its registers, its signals and its interrupted calls are as they should be.
 * With "read" or "poll" it waits in that call for the end of its input. With "padding" it prints that of its vDSO. */
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t signals_handled;

static void note_signal(int number) {
    signals_handled += number == SIGUSR1;
}

static bool blocks_only_sigusr2(void) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, SIGUSR2) && !sigismember(&mask, SIGTERM);
}

static void *check_mask(void *result) {
    *(bool *)result = blocks_only_sigusr2();
    return NULL;
}

/* The loop counts in the register and on the flag that a system call is likeliest to spoil. */
static bool keeps_registers(void) {
    enum { ROUNDS = 2000000 };
    long a = 1, b = 2, c = ROUNDS, d = 3, source = 4, target = 5;
#ifdef __x86_64__
    register long r10 __asm__("r10") = 6, r11 __asm__("r11") = 7;
#else
    long r10 = 6, r11 = 7;
#endif
    __asm__ volatile("stc\n1: adc $0, %0\nstc\ndec %2\njnz 1b"
                     : "+a"(a), "+b"(b), "+c"(c), "+d"(d), "+S"(source), "+D"(target), "+rm"(r10), "+rm"(r11)
                     :
                     : "cc");
    return a == 1 + ROUNDS && b == 2 && d == 3 && source == 4 && target == 5 && r10 == 6 && r11 == 7;
}

/* The thread's timer is deleted at the next sample of the loop. */
static bool work(void) {
    bool is_intact = false;
    pthread_t thread;
    pthread_create(&thread, NULL, check_mask, &is_intact);
    pthread_join(thread, NULL);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 80;)
        is_intact &= keeps_registers();
    return is_intact && raise(SIGUSR1) == 0 && signals_handled == 1;
}

static bool wait_in(const char *call) {
    char byte;
    puts("waiting");
    (void)fflush(stdout);
    return strcmp(call, "read") == 0 ? read(STDIN_FILENO, &byte, 1) == 0
                                     : poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1000000) == 1;
}

static void print_padding(void) {
    const ElfW(Ehdr) *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
    size_t size = vdso->e_shoff + vdso->e_shnum * sizeof(ElfW(Shdr));
    printf("%zu\n", -size % (size_t)getpagesize());
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "padding") == 0) {
        print_padding();
        return 0;
    }
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    sigaddset(&mask, SIGUSR2);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    (void)signal(SIGUSR1, note_signal);
    bool is_intact = argc > 1 ? wait_in(argv[1]) : work();
    puts(is_intact && blocks_only_sigusr2() ? "intact" : "harmed");
    return 0;
}
