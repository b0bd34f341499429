/* Lines whose executions are known. The tests find each by the word in its comment. */
#include <stdlib.h>
#include <string.h>

volatile long sink;
char buffer[1000];

static inline __attribute__((always_inline)) void bump(long amount) {
    sink += amount; /* INLINED */
}

__attribute__((noinline)) void work(long rounds) {
    for (long i = 0; i < rounds; i++) {
        bump(i); /* EACH */
        if (i % 4 == 0)
            bump(1); /* QUARTER */
        if (sink == -1)
            abort(); /* NEVER */
    }
}

__attribute__((noinline)) void clear(void) {
    char *target = buffer;
    size_t count = sizeof buffer;
    __asm__ volatile("rep stosb" : "+D"(target), "+c"(count) : "a"(0) : "memory"); /* REPEAT */
}

__attribute__((noinline)) long fibonacci(long n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); /* RECURSION */
}

void unused(void) {
    sink = 3; /* UNUSED */
}

int main(int argc, char **argv) {
    for (int round = 0; round < 7; round++) {
        work(argc > 1 ? strtol(argv[1], NULL, 10) : 1000); /* CALL */
        clear();
        sink += (long)strlen(argv[0]); /* LIBRARY */
    }
    sink += fibonacci(15); /* OUTERMOST */
    return 0;
}
