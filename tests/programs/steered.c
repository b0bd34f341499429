/* Prints its pid, then does what each line of its input names, and answers with a line. Ends with its input. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "clocks.h"

KEEP static void first(void) {
    burn(0.15);
}

KEEP static void second(void) {
    burn(0.15);
}

KEEP static void third(void) {
    burn(0.15);
}

static void *new_thread(void *unused) {
    MEASURE_CPU(third);
    return unused;
}

KEEP static void write_megabyte(void) {
    static char block[1000000];
    CHECK(write(open("/dev/null", O_WRONLY), block, sizeof block) == sizeof block);
}

static void obey(const char *order) {
    if (strcmp(order, "first") == 0)
        MEASURE_CPU(first);
    else if (strcmp(order, "second") == 0)
        MEASURE_CPU(second);
    else if (strcmp(order, "third") == 0)
        pthread_join(start_thread_at(new_thread, NULL), NULL);
    else if (strcmp(order, "write") == 0)
        MEASURE_CPU(write_megabyte);
    else if (strcmp(order, "exit") == 0)
        _exit(7);
    else
        __builtin_trap();
}

int main(void) {
    /* A shell leaves it ignored in a background job. */
    signal(SIGINT, SIG_DFL);
    tell("pid", getpid());
    char order[16];
    while (scanf("%15s", order) == 1)
        obey(order);
    CHECK(!ferror(stdin));
    return 0;
}
