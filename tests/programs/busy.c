/* Ways to use CPU time. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "clocks.h"

KEEP static void light(void) {
    burn(0.08);
}

KEEP static void heavy(void) {
    burn(0.32);
}

KEEP static void split(void) {
    MEASURE_CPU(light);
    MEASURE_CPU(heavy);
}

static void endless(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    tell("pid", getpid());
    MEASURE_CPU(heavy);
    burn(1.2);
    tell("later", 1);
    burn(60);
}

/* Long enough that one heavy sample, as after a stall, cannot decide the split between user code and the kernel. */
static void *named_worker(void *name) {
    pthread_setname_np(pthread_self(), name);
    burn(strcmp(name, "mesher") == 0 ? 0.5 : 1);
    tell(name, seconds_on(CLOCK_THREAD_CPUTIME_ID));
    return NULL;
}

static void named_threads_with_signals_blocked(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_t first = start_thread_at(named_worker, "mesher"), second = start_thread_at(named_worker, "solver) 1");
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

static void *brief_worker(void *unused) {
    burn(0.001);
    return unused;
}

static void brief_threads(void) {
    for (int i = 0; i < 200; i++)
        pthread_join(start_thread_at(brief_worker, NULL), NULL);
    tell("process", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
}

KEEP static void scan(void) {
    burn(0.001);
}

/* A control loop whose period is a multiple of the scheduler's tick may never be running at one. */
static void loop_between_ticks(int rounds, int flurry_round) {
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    double period = (double)tick.tv_nsec / 1e9, last_tick = seconds_on(CLOCK_MONOTONIC_COARSE);
    while (seconds_on(CLOCK_MONOTONIC_COARSE) == last_tick) {
    }
    double start = seconds_on(CLOCK_MONOTONIC) + period / 8;
    for (int round = 1; round <= rounds; round++) {
        for (int call = 0; round == flurry_round && call < 500; call++)
            getppid();
        double delay = start + round * period - seconds_on(CLOCK_MONOTONIC);
        if (delay > 0)
            nap(delay);
        MEASURE_CPU(scan);
    }
}

static void between_ticks(void) {
    loop_between_ticks(200, 0);
}

static void between_ticks_with_flurry(void) {
    loop_between_ticks(400, 60);
}

KEEP static void bottom(void) {
    burn(0.25);
}

KEEP static void descend(int depth) {
    volatile char frame[256];
    frame[0] = 1;
    if (depth)
        descend(depth - 1);
    else
        MEASURE_CPU(bottom);
    frame[1] = frame[0];
}

KEEP static void recursion(void) {
    descend(3000);
    NO_TAIL_CALL();
}

KEEP static void handler(int number) {
    (void)number;
    MEASURE_CPU(bottom);
}

KEEP static void interrupted(int flags) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    raise(SIGUSR1);
    NO_TAIL_CALL();
}

static void signal_frame(void) {
    interrupted(0);
}

static void alternate_stack(void) {
    static char stack[1 << 17];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    interrupted(SA_ONSTACK);
}

/* Each reading passes through a PLT stub, libc and the vDSO. */
KEEP static void watch_clock(void) {
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.25;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
        for (int i = 0; i < 20000; i++)
            seconds_on(CLOCK_MONOTONIC_COARSE);
}

static void vdso(void) {
    MEASURE_CPU(watch_clock);
}

KEEP static void in_kernel(void) {
    static char buffer[1 << 22];
    int zeros = open("/dev/zero", O_RDONLY);
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.3;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
        CHECK(read(zeros, buffer, sizeof buffer) == sizeof buffer);
}

static void kernel(void) {
    MEASURE_CPU(light);
    MEASURE_CPU(in_kernel);
    MEASURE_CPU(bottom);
}

KEEP static void touch_pages(void) {
    enum { PAGES = 20000, PAGE = 4096 };
    char *pages = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, PAGES * PAGE, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        ((volatile char *)pages)[i * PAGE] = 1;
    tell("pages", PAGES);
}

static void faults(void) {
    touch_pages();
    light();
}

static void known_usage(void) {
    static char block[10000];
    int zeros = open("/dev/zero", O_RDONLY), sink = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 3000; i++)
        CHECK(read(zeros, block, sizeof block) == sizeof block);
    for (int i = 0; i < 2000; i++)
        CHECK(write(sink, block, sizeof block / 2) == sizeof block / 2);
    touch_pages();
    CHECK(mmap(NULL, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    for (int i = 0; i < 100; i++)
        nap(0.001);
    light();
    tell("process", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
}

/* As a JIT compiler would: code with a frame pointer and no unwinding tables, named in a perf map file. */
KEEP static void call_generated_code(void) {
    static const unsigned char code[] = {
        0x55,             /*    push %rbp */
        0x48, 0x89, 0xe5, /*    mov %rsp, %rbp */
        0x48, 0xff, 0xcf, /* 1: dec %rdi */
        0x75, 0xfb,       /*    jnz 1b */
        0x5d,             /*    pop %rbp */
        0xc3,             /*    ret */
    };
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    memcpy(page, code, sizeof code);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    CHECK(map && fprintf(map, "%lx %zx Script::hot loop\n", (unsigned long)page, sizeof code) > 0 && !fclose(map));
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.25;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
        ((void (*)(long))page)(1000000);
}

static void generated_code(void) {
    tell("pid", getpid());
    MEASURE_CPU(call_generated_code);
}

SCENARIO_MAIN(SCENARIO(split), SCENARIO(endless), SCENARIO(named_threads_with_signals_blocked), SCENARIO(brief_threads),
              SCENARIO(between_ticks), SCENARIO(between_ticks_with_flurry), SCENARIO(recursion), SCENARIO(signal_frame),
              SCENARIO(alternate_stack), SCENARIO(vdso), SCENARIO(kernel), SCENARIO(faults), SCENARIO(known_usage),
              SCENARIO(generated_code))
