/* Things that a program may do any number of times, or under limits, which must not wear the engine out. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static volatile sig_atomic_t handled;
static sigjmp_buf recovery;

static void note_signal(int number) {
    (void)number;
    handled++;
}

static void recover(int number) {
    siglongjmp(recovery, number);
}

static void *outlive_main(void *main_thread) {
    CHECK(pthread_join(*(pthread_t *)main_thread, NULL) == 0);
    usleep(20000);
    CHECK(system("exit 0") == 0);
    CHECK(raise(SIGUSR1) == 0 && handled == 1);
    return NULL;
}

static void main_exits_first(void) {
    static pthread_t main_thread, worker;
    main_thread = pthread_self();
    CHECK(signal(SIGUSR1, note_signal) != SIG_ERR);
    CHECK(pthread_create(&worker, NULL, outlive_main, &main_thread) == 0);
    pthread_exit(NULL);
}

static void own_memory_limit(void) {
    enum { MEGABYTE = 1 << 20 };
    struct rlimit limit = {500L * MEGABYTE, 500L * MEGABYTE}, seen;
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0 && getrlimit(RLIMIT_AS, &seen) == 0);
    CHECK(seen.rlim_cur == limit.rlim_cur && seen.rlim_max == limit.rlim_max);
    CHECK(mmap(NULL, 300L * MEGABYTE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    CHECK(mmap(NULL, 300L * MEGABYTE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    CHECK(system("ulimit -v") == 0);
}

static void *meet(void *barrier) {
    pthread_barrier_wait(barrier);
    spin(10);
    return NULL;
}

static void many_threads(void) {
    enum { THREADS = 100 };
    pthread_t threads[THREADS];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, meet, &barrier) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* A call into the library must fault while it is unloaded. */
static void reloading(void) {
    CHECK(signal(SIGSEGV, recover) != SIG_ERR);
    for (volatile int round = 0; round < 3000; round++) {
        void *library = dlopen(getenv("LIBRARY"), RTLD_NOW);
        CHECK(library);
        int (*volatile work)(void) = (int (*)(void))dlsym(library, "library_work");
        for (volatile int is_loaded = 1; is_loaded >= 0; is_loaded--) {
            if (!sigsetjmp(recovery, 1))
                CHECK(work() == 10 && is_loaded);
            CHECK(!is_loaded || dlclose(library) == 0);
        }
    }
}

static void calls_to_nowhere(void) {
    void (*volatile nowhere)(void) = (void (*)(void))16;
    CHECK(signal(SIGSEGV, recover) != SIG_ERR);
    for (volatile int round = 0; round < 30000; round++)
        if (!sigsetjmp(recovery, 1))
            nowhere();
}

static int receipts[2];

static void acknowledge(int number) {
    note_signal(number);
    if (write(receipts[1], "", 1) != 1)
        _exit(1);
}

/* Two signals that are pending together are one. The pause gives a copy the time to arrive. */
static void signals_to_the_group(void) {
    CHECK(pipe(receipts) == 0 && signal(SIGUSR1, acknowledge) != SIG_ERR);
    if (fork() == 0) {
        CHECK(signal(SIGUSR1, note_signal) != SIG_ERR);
        for (int i = 0; i < 3; i++) {
            CHECK(kill(0, SIGUSR1) == 0 && read(receipts[0], &(char){0}, 1) == 1);
            usleep(100000);
        }
        _exit(0);
    }
    wait(NULL);
    printf("%d\n", handled);
}

/* The tracer must find the program that was asked for. */
static void traced_child(void) {
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execl("/bin/true", "true", NULL);
    }
    char link[64], path[256] = "";
    CHECK(waitpid(child, NULL, 0) == child);
    snprintf(link, sizeof link, "/proc/%d/exe", child);
    CHECK(readlink(link, path, sizeof path - 1) > 0);
    puts(path);
    CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
}

/* Natively a bus error. The engine gets it instead, as it reads the code. */
static void code_past_the_end_of_a_file(void) {
    void *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, memfd_create("empty", 0), 0);
    CHECK(code != MAP_FAILED);
    ((void (*)(void))code)();
}

SCENARIO_MAIN(SCENARIO(code_past_the_end_of_a_file), SCENARIO(main_exits_first), SCENARIO(own_memory_limit),
              SCENARIO(many_threads), SCENARIO(reloading), SCENARIO(calls_to_nowhere), SCENARIO(signals_to_the_group),
              SCENARIO(traced_child))
