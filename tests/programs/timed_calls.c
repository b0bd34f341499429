/* Known numbers of calls, whose time the program measures itself. */
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clocks.h"

KEEP static void work(double seconds) {
    burn(seconds);
}

KEEP static void too_quick(void) {
    NO_TAIL_CALL();
}

KEEP static void often(void) {
    for (int i = 0; i < 50; i++)
        work(0.001);
}

KEEP static void once(void) {
    work(0.25);
    too_quick();
    NO_TAIL_CALL();
}

KEEP static void doze(void) {
    nap(0.2);
    NO_TAIL_CALL();
}

static void callers(void) {
    MEASURE_CPU(often);
    MEASURE_CPU(once);
    MEASURE_WALL(doze);
}

KEEP static void in_thread(void) {
    work(0.1);
    NO_TAIL_CALL();
}

KEEP static void in_child(void) {
    for (int i = 0; i < 3; i++)
        work(0.05);
}

static void *run_thread(void *unused) {
    MEASURE_CPU(in_thread);
    return unused;
}

static void *run_briefly(void *unused) {
    too_quick();
    return unused;
}

static void family(void) {
    pthread_join(start_thread_at(run_thread, NULL), NULL);
    for (int i = 0; i < 100; i++)
        pthread_join(start_thread_at(run_briefly, NULL), NULL);
    if (!fork()) {
        MEASURE_CPU(in_child);
        execl("/proc/self/exe", "timed_calls", "callers", NULL);
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

KEEP static long pong(long left);

KEEP static long ping(long left) {
    return left ? pong(left - 1) : 0;
}

KEEP static long pong(long left) {
    return ping(left);
}

static jmp_buf way_out;

KEEP static void dive(int depth) {
    if (!depth)
        longjmp(way_out, 1);
    if (depth > 0)
        dive(depth - 1);
    NO_TAIL_CALL();
}

static volatile long ticks;

KEEP static void on_tick(int number) {
    ticks += number == SIGALRM;
}

/* Nearly all of its time is in calls and returns, where the engine's code is. */
KEEP static void storm(void) {
    void (*volatile indirect)(void) = too_quick;
    signal(SIGALRM, on_tick);
    /* Out of step with the tick, at which the ptrace sampler looks. */
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1733}, {0, 1733}}, NULL);
    for (long i = 0; i < 20000000; i++) {
        too_quick();
        indirect();
    }
    ping(10000000);
    for (volatile int i = 0; i < 1000; i++)
        if (!setjmp(way_out))
            dive(4);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    tell("on_tick", (double)ticks);
}

SCENARIO_MAIN(SCENARIO(callers), SCENARIO(family), SCENARIO(storm))
