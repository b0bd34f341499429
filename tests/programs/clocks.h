/* Programs for the sampler measure themselves, and print "NAME SECONDS" for the test to compare with the profile. */
#pragma once

#include <pthread.h>
#include <time.h>

#include "scenario.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Uses this much CPU time, nearly all of it in the caller's own code. */
ALWAYS_INLINE void burn(double seconds) {
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
        for (long i = 0, product = 1; i < 200000; i++)
            __asm__ volatile("imul %0, %0" : "+r"(product));
}

static inline void tell(const char *name, double value) {
    printf("%s %f\n", name, value);
    fflush(stdout);
}

#define MEASURE(clock, function, ...)                \
    do {                                             \
        double start_ = seconds_on(clock);           \
        function(__VA_ARGS__);                       \
        tell(#function, seconds_on(clock) - start_); \
    } while (0)

#define MEASURE_CPU(...) MEASURE(CLOCK_THREAD_CPUTIME_ID, __VA_ARGS__)
#define MEASURE_WALL(...) MEASURE(CLOCK_MONOTONIC, __VA_ARGS__)

static inline pthread_t start_thread_at(void *(*function)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

static inline void nap(double seconds) {
    CHECK(nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL) == 0);
}
