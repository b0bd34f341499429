/* OpenMP regions with every kind of loss. The program times its threads itself, and prints each kind's seconds. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>

#include "scenario.h"

enum kind { WORK, IMBALANCE, INSUFFICIENT, BARRIER, SYNC, KINDS };
enum { MOST_THREADS = 8 };

static struct __attribute__((aligned(128))) timer { double since, spent[KINDS]; } timers[MOST_THREADS];
static int team = 2;

/* The time since the thread's last lap was of this kind. */
static void lap_of(int thread, enum kind kind) {
    double now = omp_get_wtime();
    timers[thread].spent[kind] += now - timers[thread].since;
    timers[thread].since = now;
}

static void lap(enum kind kind) {
    lap_of(omp_get_thread_num(), kind);
}

static inline __attribute__((always_inline)) void burn(double seconds) {
    for (double until = omp_get_wtime() + seconds; omp_get_wtime() < until;)
        for (long i = 0, product = 1; i < 2000; i++)
            __asm__ volatile("imul %0, %0" : "+r"(product));
}

KEEP void work(double seconds) {
    lap(IMBALANCE); /* a thread that is woken late */
    burn(seconds);
    lap(WORK);
}

static void after_region(void) {
    for (int thread = 0; thread < team; thread++)
        lap_of(thread, IMBALANCE);
}

KEEP void serial(double seconds) {
    burn(seconds);
    for (int thread = 0; thread < team; thread++)
        lap_of(thread, thread ? INSUFFICIENT : WORK);
}

KEEP void uneven(double unit, int slow) {
#pragma omp parallel num_threads(team) /* uneven */
    work(omp_get_thread_num() == slow ? 3 * unit : unit);
    after_region();
}

KEEP void staged(double unit) {
#pragma omp parallel num_threads(team) /* staged */
    {
        work(omp_get_thread_num() ? 3 * unit : unit);
#pragma omp barrier
        lap(BARRIER);
#pragma omp critical
        {
            lap(SYNC);
            work(unit);
        }
#pragma omp barrier
        lap(BARRIER);
        work(unit / 2);
    }
    after_region();
}

static void begin(void) {
    for (int thread = 0; thread < team; thread++)
        timers[thread].since = omp_get_wtime();
}

static void end(void) {
    static const char *const names[] = {"work", "imbalance", "insufficient", "barrier", "sync"};
    for (enum kind kind = 0; kind < KINDS; kind++) {
        double sum = 0;
        for (int thread = 0; thread < team; thread++)
            sum += timers[thread].spent[kind];
        printf("%s %f\n", names[kind], sum);
    }
}

static void every_loss(void) {
    begin();
    serial(0.06);
    for (int round = 0; round < 4; round++) {
        uneven(0.021, round % 2);
        serial(0.027);
        staged(0.016);
    }
    end();
}

/* Several regions pass between two samples. */
static void short_regions(void) {
    begin();
    for (double until = omp_get_wtime() + 1.2; omp_get_wtime() < until;) {
        uneven(0.00011, 0);
        serial(0.00013);
    }
    end();
}

static void crowded(void) {
    team = MOST_THREADS;
    begin();
    uneven(0.1, 0);
}

static void empty_regions(void) {
    for (double until = omp_get_wtime() + 0.3; omp_get_wtime() < until;)
        for (int round = 0; round < 100; round++) {
#pragma omp parallel num_threads(2)
            __asm__ volatile("");
        }
}

/* The region is the function's last call, and the work is the body's. */
KEEP void ends_in_region(void) {
#pragma omp parallel num_threads(2)
    work(0.1);
}

KEEP void first_caller(void) {
    ends_in_region();
    lap(WORK);
}

KEEP void second_caller(void) {
    ends_in_region();
    ends_in_region();
    lap(WORK);
}

static void two_callers(void) {
    first_caller();
    second_caller();
}

KEEP void makes_tasks(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int task = 0; task < 20; task++) {
#pragma omp task
        work(0.02);
    }
    lap(WORK);
}

KEEP void inner(void) {
#pragma omp parallel num_threads(2)
    {
        work(0.1);
        lap(WORK);
    }
    lap(WORK);
}

KEEP void nested(void) {
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
        work(0.05);
        if (omp_get_thread_num())
            inner();
        lap(WORK);
    }
    lap(WORK);
}

static void *other_master(void *unused) {
    first_caller();
    return unused;
}

static void two_masters(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, other_master, NULL) == 0);
    second_caller();
    CHECK(pthread_join(thread, NULL) == 0);
}

SCENARIO_MAIN(SCENARIO(every_loss), SCENARIO(short_regions), SCENARIO(crowded), SCENARIO(empty_regions),
              SCENARIO(two_callers), SCENARIO(makes_tasks), SCENARIO(nested), SCENARIO(two_masters))
