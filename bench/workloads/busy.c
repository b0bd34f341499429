/* Threads that each do the same work in the same code, and share no data. Usage: busy THREADS */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 64, ROUNDS = 300000000 };

static __attribute__((noinline)) size_t step(size_t value) {
    return value % 2 ? 3 * value + 1 : value / 2;
}

static void *work(void *seed) {
    size_t value = (size_t)seed;
    for (long round = 0; round < ROUNDS; round++)
        value = step(value);
    return (void *)value;
}

int main(int argc, char **argv) {
    pthread_t threads[MOST_THREADS];
    int count = argc > 1 ? atoi(argv[1]) : 1;
    for (int index = 0; index < count; index++)
        if (index == MOST_THREADS || pthread_create(&threads[index], NULL, work, (void *)27))
            return EXIT_FAILURE;
    for (int index = 0; index < count; index++) {
        void *result;
        pthread_join(threads[index], &result);
        printf("%zu\n", (size_t)result);
    }
    return 0;
}
