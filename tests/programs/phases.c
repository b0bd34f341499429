/* Calls, recursion, a thread and children, each chosen by a word on the command line. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#define KEPT __attribute__((noinline))

static volatile int sink;

KEPT void leaf(int rounds) {
    while (rounds--)
        sink++;
}

KEPT void step(int rounds) {
    leaf(rounds);
    sink++;
}

KEPT void descend(int depth) {
    if (depth)
        descend(depth - 1);
    leaf(3);
    sink++;
}

KEPT void *worker(void *unused) {
    step(70);
    return unused;
}

KEPT void await_line(void) {
    puts("waiting");
    fflush(stdout);
    while (getchar() > '\n')
        ;
}

int main(int argc, char **argv) {
    printf("%d\n", getpid());
    fflush(stdout);
    step(10);
    for (int i = 1; i < argc; i++) {
        pthread_t thread;
        if (!strcmp(argv[i], "dump")) {
            CALLGRIND_DUMP_STATS_AT("half way");
        } else if (!strcmp(argv[i], "thread")) {
            pthread_create(&thread, NULL, worker, NULL);
            pthread_join(thread, NULL);
        } else if (!strcmp(argv[i], "wait")) {
            await_line();
        } else if (!strcmp(argv[i], "long")) {
            leaf(100000000);
        } else if (!fork()) {
            if (!strcmp(argv[i], "exec"))
                execl(argv[0], argv[0], NULL);
            printf("%d\n", getpid());
            leaf(500);
            exit(0);
        }
        wait(NULL);
        step(20);
    }
    descend(4);
    step(30);
    return 3;
}
