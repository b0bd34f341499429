/* Threads and children in numbers, and in unusual circumstances. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "children.h"

static void work(void) {
    spin(1000);
}

static void exec_work(const char *path) {
    CHECK(execl(path, "tasks", "work", NULL) == 0);
}

static void run_thread(void *(*body)(void *)) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void by_clone3(void) {
    int handle = -1;
    struct clone_args request = {.flags = CLONE_PIDFD, .pidfd = (size_t)&handle, .exit_signal = SIGCHLD};
    long child = syscall(SYS_clone3, &request, sizeof request);
    if (child <= 0) {
        CHECK(child == 0 || errno == ENOSYS); /* containers refuse it */
        work();
        _exit(0);
    }
    CHECK(handle == 3 && ending_of((pid_t)child) == 0);
}

static void *exec_from_here(void *unused) {
    exec_work(program_invocation_name);
    return unused;
}

static void exec_from_a_thread(void) {
    run_thread(exec_from_here);
}

static void deleted_executable(void) {
    char path[4096] = "";
    CHECK(unlink(program_invocation_name) == 0 && readlink("/proc/self/exe", path, sizeof path - 1) > 0);
    CHECK(strstr(path, "/copy (deleted)"));
    closefrom(3);
    exec_work("/proc/self/exe");
}

static void parents_executable(void) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/exe", getpid());
    pid_t child = fork();
    if (child == 0)
        CHECK(execl("/bin/sh", "sh", "-c", "readlink $0 && exec $0 work", path, NULL) == 0);
    CHECK(ending_of(child) == 0);
}

static void high_descriptors(void) {
    for (int descriptor = 1020; descriptor < 1024; descriptor++)
        CHECK(close(descriptor) == -1 && dup2(STDIN_FILENO, descriptor) == descriptor);
    CHECK(close_range(3, ~0U, 0) == 0 && close_range(4, 3, 0) == -1);
    for (int descriptor = 3; descriptor < 1100; descriptor++)
        CHECK(fcntl(descriptor, F_GETFD) == -1);
    exec_work("/proc/self/exe");
}

/* The C library may do with or without restartable sequences, but must know which processor it is on. */
static void current_processor(void) {
    cpu_set_t only;
    CHECK(sched_getaffinity(0, sizeof only, &only) == 0);
    int last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(last, &only))
        last--;
    CPU_ZERO(&only);
    CPU_SET(last, &only);
    CHECK(sched_setaffinity(0, sizeof only, &only) == 0 && sched_getcpu() == last);
    work();
}

static pthread_barrier_t barrier;

static void *meet(void *unused) {
    pthread_barrier_wait(&barrier);
    spin(10);
    return unused;
}

static void thousand_threads(void) {
    enum { THREADS = 1000 };
    static pthread_t threads[THREADS];
    CHECK(pthread_barrier_init(&barrier, NULL, THREADS) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, meet, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static long resident_pages(pid_t pid) {
    char path[64], text[128];
    snprintf(path, sizeof path, "/proc/%d/statm", pid);
    FILE *file = fopen(path, "r");
    CHECK(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtol(strchr(text, ' '), NULL, 10);
}

static void short_threads(void) {
    enum { THREADS = 100000, SLACK_PAGES = 256 };
    long early = 0;
    CHECK(pthread_barrier_init(&barrier, NULL, 1) == 0);
    current_processor();
    for (int i = 0; i < THREADS; i++) {
        run_thread(meet);
        early = i == THREADS / 10 ? resident_pages(getpid()) : early;
    }
    CHECK(resident_pages(getpid()) < early + SLACK_PAGES);
}

/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork): vfork is the subject. */
static volatile pid_t victim;
static volatile long laps;
static int own_file;
static void *place;

/* From its third lap on, a child runs only code that has been translated and linked. */
static void *kill_victims(void *unused) {
    for (;; usleep(300))
        if (victim && laps > 2)
            kill(__atomic_exchange_n(&victim, 0, __ATOMIC_RELAXED), SIGKILL);
    return unused;
}

KEEP static void until_killed(void (*lap)(void)) {
    laps = 0;
    victim = getpid();
    for (;; laps++)
        lap();
}

static void kill_vfork_children(int count, void (*lap)(void)) {
    pthread_t killer;
    CHECK(pthread_create(&killer, NULL, kill_victims, NULL) == 0);
    for (volatile int round = 0; round < count; round++) {
        pid_t child = vfork();
        if (child == 0)
            until_killed(lap);
        CHECK(ending_of(child) == -SIGKILL);
    }
    exec_work("/proc/self/exe");
}

/* It takes the engine's lock, and a request to tacho. */
KEEP static void map_code(void) {
    CHECK(mmap(place, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, own_file, 0) == place);
}

static void killed_while_mapping(void) {
    own_file = open("/proc/self/exe", O_RDONLY);
    place = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    kill_vfork_children(30, map_code);
}

KEEP static void compute(void) {
    for (int i = 0; i < 100; i++)
        NO_TAIL_CALL();
}

/* Enough of them that the later ones would share counters. */
static void killed_while_computing(void) {
    kill_vfork_children(80, compute);
}
/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */

static volatile int is_done;

static void take_priority(int priority) {
    CHECK(pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){priority}) == 0);
}

/* sigaction takes the engine's lock. */
static void *low_priority(void *unused) {
    take_priority(1);
    while (!is_done)
        signal(SIGUSR1, SIG_IGN);
    return unused;
}

static volatile int must_yield;

static void *middle_priority(void *unused) {
    take_priority(2);
    for (; !is_done; must_yield = 0) {
        usleep(200);
        while (!must_yield && !is_done) {
        }
    }
    return unused;
}

/* On one processor, the middle thread keeps the low one from running until the high one has made its call. */
static void priority_inversion(void) {
    pthread_t low, middle;
    alarm(20);
    current_processor();
    take_priority(3);
    CHECK(pthread_create(&low, NULL, low_priority, NULL) == 0);
    CHECK(pthread_create(&middle, NULL, middle_priority, NULL) == 0);
    for (int round = 0; round < 100; round++) {
        usleep(1000);
        signal(SIGUSR2, SIG_IGN);
        must_yield = 1;
    }
    is_done = 1;
    CHECK(pthread_join(low, NULL) == 0 && pthread_join(middle, NULL) == 0);
}

/* Once its input ends, does everything that would need tacho. */
static void outlive(void) {
    alarm(30);
    CHECK(puts("ready") >= 0 && fflush(stdout) == 0 && getchar() == EOF);
    CHECK(pthread_barrier_init(&barrier, NULL, 1) == 0);
    for (int round = 0; round < 1000; round++) {
        run_thread(meet);
        CHECK(dlclose(dlopen("libm.so.6", RTLD_NOW)) == 0);
    }
    pid_t child = fork();
    if (child == 0)
        exec_work("/proc/self/exe");
    CHECK(ending_of(child) == 0);
    puts("done");
}

SCENARIO_MAIN(SCENARIO(work), SCENARIO(by_clone3), SCENARIO(exec_from_a_thread), SCENARIO(deleted_executable),
              SCENARIO(parents_executable), SCENARIO(high_descriptors), SCENARIO(current_processor),
              SCENARIO(thousand_threads), SCENARIO(short_threads), SCENARIO(killed_while_mapping),
              SCENARIO(killed_while_computing), SCENARIO(priority_inversion), SCENARIO(outlive))
