/* Threads, and every way to start a process or a program. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>

#include "children.h"

enum { CHILD_STATUS = 5 };

static char *const child_command[] = {"renamed", "child", NULL};

static void await(pid_t pid, int expected) {
    CHECK(ending_of(pid) == expected);
}

KEEP void child(void) {
    spin(3000);
    _exit(CHILD_STATUS);
}

KEEP void *worker(void *argument) {
    static __thread int calls;
    for (; calls < 20000; calls++)
        spin(10);
    return argument;
}

static void run_threads(int count, void *(*body)(void *)) {
    pthread_t handles[8];
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&handles[i], NULL, body, (void *)i) == 0);
    for (long i = 0; i < count; i++) {
        void *result;
        CHECK(pthread_join(handles[i], &result) == 0 && result == (void *)i);
    }
}

KEEP void threads(void) {
    run_threads(8, worker);
}

KEEP void *brief_worker(void *argument) {
    spin(10);
    pthread_exit(argument);
}

KEEP void many_threads(void) {
    for (int i = 0; i < 150; i++)
        run_threads(2, brief_worker);
}

static pthread_barrier_t started;

KEEP void *sleeper(void *argument) {
    spin(1000);
    pthread_barrier_wait(&started);
    pause();
    return argument;
}

KEEP void exit_with_a_thread_running(void) {
    pthread_t thread;
    CHECK(pthread_barrier_init(&started, NULL, 2) == 0 && pthread_create(&thread, NULL, sleeper, NULL) == 0);
    pthread_barrier_wait(&started);
}

KEEP void by_fork(void) {
    spin(1000);
    pid_t pid = fork();
    if (pid == 0)
        child();
    await(pid, CHILD_STATUS);
}

KEEP void *forking_worker(void *argument) {
    by_fork();
    return argument;
}

KEEP void by_fork_in_a_thread(void) {
    run_threads(1, forking_worker);
}

/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork): vfork is the subject. */
KEEP void by_vfork(void) {
    static volatile int shared;
    spin(1000);
    pid_t pid = vfork();
    if (pid == 0) {
        shared = 1;
        child();
    }
    CHECK(shared == 1);
    await(pid, CHILD_STATUS);
}

KEEP void by_vfork_and_exec(void) {
    spin(1000);
    pid_t pid = vfork();
    if (pid == 0) {
        execv("/proc/self/exe", child_command);
        _exit(1);
    }
    await(pid, CHILD_STATUS);
}
/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */

KEEP void by_spawn(void) {
    pid_t pid;
    spin(1000);
    CHECK(posix_spawn(&pid, "./missing", NULL, NULL, child_command, environ) == ENOENT);
    CHECK(posix_spawn(&pid, program_invocation_name, NULL, NULL, child_command, environ) == 0);
    await(pid, CHILD_STATUS);
}

KEEP void by_system(void) {
    spin(1000);
    CHECK(setenv("PROGRAM", program_invocation_name, 1) == 0);
    int status = system("\"$PROGRAM\" child");
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == CHILD_STATUS);
}

KEEP void by_exec(void) {
    char *const no_environment[] = {NULL};
    spin(1000);
    CHECK(execve(program_invocation_name, child_command, no_environment) == 0);
}

KEEP void by_fexecve(void) {
    spin(1000);
    CHECK(fexecve(open(program_invocation_name, O_RDONLY | O_CLOEXEC), child_command, environ) == 0);
}

/* Prints the error from executing each path on stdin. */
KEEP void failing_exec(void) {
    for (char path[256]; scanf("%255s", path) == 1;) {
        CHECK(execv(path, child_command) == -1);
        printf("%s %d\n", path, errno);
    }
    spin(1000);
}

/* The child outlives the command. Once the FIFO "channel" has a reader, it runs new code and reports there. */
KEEP void leave_daemon(void) {
    int attached[2];
    spin(1000);
    CHECK(pipe(attached) == 0);
    pid_t pid = fork();
    if (pid != 0) {
        CHECK(close(attached[1]) == 0 && read(attached[0], &(char){0}, 1) == 0);
        printf("%d\n", pid);
        return;
    }
    setsid();
    closefrom(0);
    alarm(60);
    FILE *channel = fopen("channel", "w");
    CHECK(channel);
    run_threads(2, worker);
    by_spawn();
    fprintf(channel, "alive %.1f", 1.5);
    fclose(channel);
}

SCENARIO_MAIN(SCENARIO(child), SCENARIO(threads), SCENARIO(many_threads), SCENARIO(exit_with_a_thread_running),
              SCENARIO(by_fork), SCENARIO(by_fork_in_a_thread), SCENARIO(by_vfork), SCENARIO(by_vfork_and_exec),
              SCENARIO(by_spawn), SCENARIO(by_system), SCENARIO(by_exec), SCENARIO(by_fexecve), SCENARIO(failing_exec),
              SCENARIO(leave_daemon))
