/* Threads that each divide 200 million times, and by zero once in every PERIOD. Usage: exceptions THREADS PERIOD */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 64, ROUNDS = 200000000 };

static long period;

static __attribute__((noinline)) double inverse(double value) {
    return 1 / value;
}

static void *work(void *unused) {
    long infinities = 0;
    for (long round = 0; round < ROUNDS; round++)
        infinities += isinf(inverse((double)(round % period)));
    printf("%ld\n", infinities);
    return unused;
}

int main(int argc, char **argv) {
    pthread_t threads[MOST_THREADS];
    if (argc != 3)
        return EXIT_FAILURE;
    int count = atoi(argv[1]);
    period = atol(argv[2]);
    for (int index = 0; index < count; index++)
        if (index == MOST_THREADS || pthread_create(&threads[index], NULL, work, NULL))
            return EXIT_FAILURE;
    for (int index = 0; index < count; index++)
        pthread_join(threads[index], NULL);
    return 0;
}
