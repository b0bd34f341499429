/* Runs a command and writes its seconds to a file. Under a profiler, that leaves out the profiler's start and finish.
 * Usage: stopwatch FILE COMMAND... */
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    pid_t child;
    int status;
    double start = seconds_now();
    if (argc < 3 || posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ) != 0 || wait(&status) != child)
        return 127;
    double seconds = seconds_now() - start;
    FILE *file = fopen(argv[1], "w");
    return !file || fprintf(file, "%f\n", seconds) < 0 || fclose(file) != 0 || status != 0;
}
