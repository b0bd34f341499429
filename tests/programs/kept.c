/* The program of the profiles in tests/e2e/kept: two threads that compute, recurse and sleep. */
#include <pthread.h>
#include <time.h>

enum { CELLS = 1 << 16, SWEEPS = 400 };

static __thread volatile long cells[CELLS];

__attribute__((noinline)) static void sweep(void) {
    for (long i = 0; i < CELLS; i++)
        if (i % 3)
            cells[i] += i;
}

__attribute__((noinline)) static long fibonacci(long n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__attribute__((noinline)) static void *compute(void *unused) {
    for (int round = 0; round < SWEEPS; round++)
        sweep();
    cells[0] = fibonacci(20);
    return unused;
}

int main(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, compute, NULL))
        return 1;
    compute(NULL);
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    return pthread_join(thread, NULL);
}
