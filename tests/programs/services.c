/* What a program expects of the kernel's loader after it has started. */
#include <time.h>
#include <unistd.h>

#include "scenario.h"

KEEP void vdso(void) {
    struct timespec now;
    for (int i = 0; i < 100; i++)
        CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
}

KEEP void heap(void) {
    enum { SIZE = 1 << 30 };
    for (int round = 0; round < 2; round++) {
        char *start = sbrk(SIZE);
        CHECK(start != (char *)-1 && start[SIZE - 1] == 0);
        start[SIZE - 1] = 1;
        CHECK(sbrk(-SIZE) == start + SIZE);
    }
    spin(1000);
}

KEEP void large_stack(void) {
    volatile char frame[4 << 20];
    for (size_t i = sizeof frame; i > 0; i -= 4096)
        frame[i - 1] = 1;
    spin(1000);
}

KEEP void closed_descriptors(void) {
    closefrom(3);
    spin(1000);
    execl("/bin/true", "true", NULL);
    CHECK(!"exec failed");
}

SCENARIO_MAIN(SCENARIO(vdso), SCENARIO(heap), SCENARIO(large_stack), SCENARIO(closed_descriptors))
