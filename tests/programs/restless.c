/* The soak's subject. It prints its pid, then a line for each of its steps, and then how often unit() was called.
 * The seed decides everything but the pid. Usage: restless SEED STEPS */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "children.h"
#include "clocks.h"

enum { MOST_TASKS = 6, THREAD_STACK = 256 << 10 };

/* Shared with forked children. */
static struct { unsigned long units, sum; } * totals;
static char *program;

KEEP static unsigned long churn(unsigned long value) {
    for (int i = 0; i < 20000; i++)
        value = (value ^ value >> 29) * 6364136223846793005 + 1;
    return value;
}

KEEP static void unit(unsigned long value) {
    __atomic_add_fetch(&totals->sum, churn(value), __ATOMIC_RELAXED);
    __atomic_add_fetch(&totals->units, 1, __ATOMIC_RELAXED);
}

static void *work(void *unused) {
    for (int i = 0; i < 20; i++)
        unit(i);
    return unused;
}

static void in_threads(int count, void *(*function)(void *)) {
    pthread_t threads[MOST_TASKS];
    pthread_attr_t small;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, THREAD_STACK) == 0);
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], &small, function, NULL) == 0);
    for (int i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static void threads(int count) {
    in_threads(count, work);
}

static void *nothing(void *unused) {
    return unused;
}

static void brief_threads(int count) {
    for (int i = 0; i < 10; i++)
        in_threads(count, nothing);
}

static void *fork_and_work(void *unused) {
    pid_t child = fork();
    CHECK(child >= 0);
    work(NULL);
    if (child == 0)
        _exit(3);
    CHECK(ending_of(child) == 3);
    return unused;
}

static void forks_in_threads(int count) {
    in_threads(count, fork_and_work);
}

static void *spawn(void *unused) {
    pid_t child;
    CHECK(posix_spawn(&child, program, NULL, NULL, (char *[]){program, NULL}, environ) == 0 && ending_of(child) == 4);
    return unused;
}

static void spawns(int count) {
    in_threads(count, spawn);
}

static void pipeline(int count) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        close(ends[0]);
        for (unsigned long value = 0; value < 5UL * count; value++) {
            threads(1);
            CHECK(write(ends[1], &value, sizeof value) == sizeof value);
        }
        _exit(0);
    }
    close(ends[1]);
    for (unsigned long value; read(ends[0], &value, sizeof value) == sizeof value;)
        unit(value);
    CHECK(close(ends[0]) == 0 && ending_of(child) == 0);
}

static void killed_child(int count) {
    pid_t parent = getpid(), child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        while (getppid() == parent)
            in_threads(2, nothing);
        _exit(0);
    }
    nap(0.001 * count);
    CHECK(kill(child, SIGKILL) == 0 && ending_of(child) == -SIGKILL);
}

static void on_signal(int number) {
    unit(number);
}

static void *raise_signals(void *unused) {
    for (int i = 0; i < 10; i++)
        CHECK(raise(SIGUSR1) == 0);
    return unused;
}

static void raised_signals(int count) {
    in_threads(count, raise_signals);
}

static void queued_signals(int count) {
    pid_t parent = getpid(), child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        for (int i = 0; i < 10 * count; i++)
            sigqueue(parent, SIGRTMIN, (union sigval){0});
        _exit(0);
    }
    work(NULL);
    CHECK(ending_of(child) == 0);
}

static void on_tick(int number) {
    (void)number;
}

static void ticking(int count) {
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 700}, {0, 700}}, NULL) == 0);
    threads(count);
    forks_in_threads(1);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
}

static sigjmp_buf landing;

static void escape(int number) {
    siglongjmp(landing, number);
}

static void faults(int count) {
    static volatile char *page;
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED && signal(SIGSEGV, escape) != SIG_ERR);
    for (volatile int i = 0; i < count; i++)
        if (sigsetjmp(landing, 1))
            unit(i);
        else
            *page = 1;
    CHECK(munmap((void *)page, 1) == 0 && signal(SIGSEGV, SIG_DFL) != SIG_ERR);
}

static void library(int count) {
    for (int i = 0; i < count; i++) {
        void *handle = dlopen("libm.so.6", RTLD_NOW);
        CHECK(handle);
        double (*cube_root)(double) = dlsym(handle, "cbrt");
        unit((unsigned long)cube_root(1e6 * i));
        CHECK(dlclose(handle) == 0);
    }
}

static void waits(int count) {
    nap(0.005 * count);
    CHECK(poll(NULL, 0, 5 * count) == 0);
}

/* Which descriptors are free is part of the output. */
static void descriptors(int count) {
    int files[MOST_TASKS];
    for (int i = 0; i < count; i++) {
        CHECK((files[i] = open("/dev/null", O_RDONLY)) >= 0);
        unit(files[i]);
    }
    for (int i = 0; i < count; i++)
        CHECK(close(files[i]) == 0);
}

static const struct step {
    const char *name;
    void (*run)(int count);
} steps[] = {SCENARIO(threads),    SCENARIO(brief_threads), SCENARIO(forks_in_threads), SCENARIO(spawns),
             SCENARIO(pipeline),   SCENARIO(killed_child),  SCENARIO(raised_signals),   SCENARIO(queued_signals),
             SCENARIO(ticking),    SCENARIO(faults),        SCENARIO(library),          SCENARIO(waits),
             SCENARIO(descriptors)};

static void handle(int number, void (*handler)(int)) {
    CHECK(sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL) == 0);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 4;
    program = argv[0];
    totals = mmap(NULL, sizeof *totals, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(totals != MAP_FAILED);
    handle(SIGUSR1, on_signal);
    handle(SIGRTMIN, on_signal);
    handle(SIGALRM, on_tick);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    unsigned long state = strtoul(argv[1], NULL, 10);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
        state = churn(state);
        const struct step *step = &steps[(state >> 32) % (sizeof steps / sizeof *steps)];
        step->run(1 + (int)((state >> 48) % MOST_TASKS));
        dprintf(STDOUT_FILENO, "%s %lx\n", step->name, totals->sum);
    }
    dprintf(STDOUT_FILENO, "%lu\n", totals->units);
    return 0;
}
