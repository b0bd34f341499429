/* Regions and dumps. With -DCALLGRIND it makes its requests through valgrind's header instead of ours. */
#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

#ifdef CALLGRIND
#include <valgrind/callgrind.h>
#define TACHO_DUMP() CALLGRIND_DUMP_STATS
#define TACHO_DUMP_AS(label) CALLGRIND_DUMP_STATS_AT(label)
#define TACHO_ZERO() CALLGRIND_ZERO_STATS
#define TACHO_TOGGLE_COLLECT() CALLGRIND_TOGGLE_COLLECT
#define TACHO_START_INSTRUMENTATION() CALLGRIND_START_INSTRUMENTATION
#define TACHO_STOP_INSTRUMENTATION() CALLGRIND_STOP_INSTRUMENTATION
#define TACHO_IS_PRESENT() RUNNING_ON_VALGRIND
#else
#include "../../include/tacho.h"
#endif

static void presence(void) {
    printf("%d\n", (int)TACHO_IS_PRESENT());
}

static void dumps(void) {
    spin(1);
    TACHO_ZERO();
    spin(10);
    TACHO_DUMP_AS("first");
    spin(100);
    TACHO_ZERO();
    spin(1000);
    TACHO_DUMP();
    spin(10000);
}

static void toggled(void) {
    spin(1);
    TACHO_TOGGLE_COLLECT();
    spin(10);
    TACHO_TOGGLE_COLLECT();
    spin(100);
}

static void started(void) {
    spin(1);
    TACHO_START_INSTRUMENTATION();
    spin(10);
    TACHO_STOP_INSTRUMENTATION();
    spin(100);
}

KEEP static void *repeat(void *unused) {
    for (int i = 0; i < 3000000; i++)
        spin(10);
    return unused;
}

static void dumps_beside_threads(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, repeat, NULL) == 0);
    for (int i = 0; i < 300; i++)
        TACHO_DUMP();
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void child_zeroes(void) {
    spin(10);
    if (fork() == 0) {
        spin(100);
        TACHO_ZERO();
        spin(1000);
        TACHO_DUMP_AS("child");
        _exit(0);
    }
    wait(NULL);
}

static jmp_buf way_out;

KEEP static void region(int depth, int jumps_out) {
    if (depth)
        region(depth - 1, jumps_out);
    spin(10);
    if (jumps_out)
        longjmp(way_out, 1);
}

static void *enter_region(void *unused) {
    spin(1000);
    region(0, 0);
    spin(1000);
    return unused;
}

/* Seven calls of spin are inside. */
static void chosen(void) {
    region(3, 0);
    spin(1000);
    if (!setjmp(way_out))
        region(3, 1);
    spin(1000);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, enter_region, NULL) == 0);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        enter_region(NULL);
        _exit(0);
    }
    wait(NULL);
}

/* Spins for each number that it reads, in a child if it is negative, and answers with its pid. */
static void obedient(void) {
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        long rounds = strtol(line, NULL, 10);
        if (rounds > 0) {
            spin(rounds);
        } else if (fork() == 0) {
            spin(-rounds);
            _exit(0);
        }
        wait(NULL);
        dprintf(STDOUT_FILENO, "%d\n", getpid());
    }
}

/* `outer` is a call of `inner` and a return; `inner` is two nops and a return. They are named last of all. */
static void generated(void) {
    static const unsigned char bytes[] = {0xe8, 1, 0, 0, 0, 0xc3, 0x90, 0x90, 0xc3};
    char *code = mmap(NULL, sizeof bytes, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, bytes, sizeof bytes);
    for (int i = 0; i < 100; i++) {
        ((void (*)(void))code)();
        if (i == 9)
            TACHO_DUMP();
    }
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    CHECK(map);
    fprintf(map, "%lx 6 outer\n%lx 3 inner\n", (unsigned long)code, (unsigned long)code + 6);
    fclose(map);
    puts(path);
}

SCENARIO_MAIN(SCENARIO(presence), SCENARIO(dumps), SCENARIO(toggled), SCENARIO(started), SCENARIO(dumps_beside_threads),
              SCENARIO(child_zeroes), SCENARIO(chosen), SCENARIO(obedient), SCENARIO(generated))
