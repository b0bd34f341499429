/* Ways to wait, and checks that no wait is disturbed. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clocks.h"

static int channel[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

KEEP static void in_sleep(void) {
    CHECK(nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL) == 0);
}

KEEP static void in_poll(int milliseconds) {
    int poller = epoll_create1(0);
    double start = seconds_on(CLOCK_MONOTONIC);
    CHECK(epoll_wait(poller, &(struct epoll_event){0}, 1, milliseconds) == 0);
    CHECK(seconds_on(CLOCK_MONOTONIC) - start >= milliseconds / 1e3);
    close(poller);
}

KEEP static void in_read(void) {
    CHECK(read(channel[0], &(char){0}, 1) == 1);
}

KEEP static void in_lock(void) {
    CHECK(pthread_mutex_lock(&mutex) == 0);
}

static void *waiter(void *unused) {
    MEASURE_WALL(in_read);
    MEASURE_WALL(in_lock);
    return unused;
}

/* The main thread's sleep is as long as the other's read, and its poll as long as the other's wait for the lock. */
static void kinds(void) {
    CHECK(pipe(channel) == 0);
    pthread_mutex_lock(&mutex);
    pthread_t thread = start_thread_at(waiter, NULL);
    MEASURE_WALL(in_sleep);
    CHECK(write(channel[1], "", 1) == 1);
    MEASURE_WALL(in_poll, 600);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
}

KEEP static void contend(void) {
    burn(0.15);
}

static void *contender(void *unused) {
    MEASURE_WALL(contend);
    return unused;
}

static void run_queue(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    pthread_t threads[] = {start_thread_at(contender, NULL), start_thread_at(contender, NULL)};
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void *drain(void *unused) {
    static char buffer[1 << 16];
    while (read(channel[0], buffer, sizeof buffer) > 0) {
    }
    return unused;
}

/* Calls that a signal or a stop cuts short, with enough work between them that samples keep arriving. */
static void fragile_calls(void) {
    static char block[1 << 20];
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);
    int zeros = open("/dev/zero", O_RDONLY);
    CHECK(pipe(channel) == 0);
    pthread_t thread = start_thread_at(drain, NULL);
    for (double end = seconds_on(CLOCK_MONOTONIC) + 0.6; seconds_on(CLOCK_MONOTONIC) < end;) {
        burn(0.0005);
        in_poll(1);
        CHECK(write(channel[1], block, sizeof block) == sizeof block);
        nap(0.0001);
        for (int i = 0; i < 10; i++)
            CHECK(read(zeros, block, sizeof block) == sizeof block);
        CHECK(sigtimedwait(&never, NULL, &(struct timespec){.tv_nsec = 100000}) == -1 && errno == EAGAIN);
    }
    close(channel[1]);
    pthread_join(thread, NULL);
}

static void ignored_signals(void) {
    signal(SIGUSR1, SIG_IGN);
    if (fork() == 0) {
        nap(0.03);
        kill(getppid(), SIGWINCH);
        nap(0.03);
        kill(getppid(), SIGUSR1);
        nap(0.03);
        _exit(0);
    }
    in_poll(150);
    CHECK(wait(NULL) > 0);
}

static void job_control(void) {
    int status;
    CHECK(pipe2(channel, O_NONBLOCK) == 0);
    pid_t child = fork();
    if (child == 0) {
        raise(SIGSTOP);
        CHECK(write(channel[1], "", 1) == 1);
        for (;;)
            pause();
    }
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
    nap(0.1);
    CHECK(read(channel[0], &(char){0}, 1) == -1);
    kill(child, SIGCONT);
    CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
    fcntl(channel[0], F_SETFL, 0);
    in_read();
    kill(child, SIGTERM);
    CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
}

static volatile sig_atomic_t alarms;

static void count_alarm(int number) {
    (void)number;
    alarms++;
}

static void *until_cancelled(void *unused) {
    for (;;) {
        burn(0.001);
        pthread_testcancel();
    }
    return unused;
}

/* glibc has signals of its own, to cancel a thread and to change the ids of all. */
static void own_signals(void) {
    signal(SIGPROF, count_alarm);
    pthread_t thread = start_thread_at(until_cancelled, NULL);
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 20000}, NULL) == 0);
    for (int i = 0; i < 20; i++) {
        burn(0.004);
        CHECK(setgid(getgid()) == 0);
    }
    void *result;
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    CHECK(alarms == 1);
}

SCENARIO_MAIN(SCENARIO(kinds), SCENARIO(run_queue), SCENARIO(fragile_calls), SCENARIO(ignored_signals),
              SCENARIO(job_control), SCENARIO(own_signals))
