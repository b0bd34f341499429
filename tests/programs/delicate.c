/* Programs that a tracer could easily harm. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clocks.h"

static void *nothing(void *unused) {
    return unused;
}

static void *churn(void *unused) {
    for (;;) {
        /* The kernel refuses new threads during an exec. */
        pthread_t thread;
        if (pthread_create(&thread, NULL, nothing, NULL) == 0)
            pthread_join(thread, NULL);
        nap(0.001);
    }
    return unused;
}

static int rounds_left;

static void *exec_again(void *unused) {
    char rounds[16];
    snprintf(rounds, sizeof rounds, "%d", rounds_left - 1);
    setenv("ROUNDS", rounds, 1);
    nap(0.0002 * (rounds_left % 8));
    execl("/proc/self/exe", "delicate", "exec_from_thread", NULL);
    return unused;
}

static void exec_from_thread(void) {
    rounds_left = (int)strtol(getenv("ROUNDS") ?: "40", NULL, 10);
    if (!rounds_left) {
        burn(0.1);
        return;
    }
    start_thread_at(exec_again, NULL);
    churn(NULL);
}

/* Spins in a restartable sequence. Returns 1 when it is aborted, and 0 if the kernel has forgotten it. */
static int spin_in_sequence(void) {
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    int was_aborted;
    __asm__ volatile(".pushsection .data; .balign 32; 0: .quad 0, 1f, 2f - 1f, 3f; .popsection\n"
                     "lea 0b(%%rip), %%rax; mov %%rax, %1\n"
                     "1: cmpq $0, %1; jne 1b\n"
                     "2: xor %0, %0; jmp 4f\n"
                     ".long %c2\n"
                     "3: mov $1, %0\n"
                     "4:"
                     : "=&r"(was_aborted), "+m"(area->rseq_cs)
                     : "i"(RSEQ_SIG)
                     : "rax");
    return was_aborted;
}

/* The timers of threads that have ended are deleted through one that is running. */
static void restartable_sequence(void) {
    start_thread_at(churn, NULL);
    while (__rseq_size && seconds_on(CLOCK_THREAD_CPUTIME_ID) < 0.2)
        CHECK(spin_in_sequence());
}

static void allow_only_sleep_and_exit(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_nanosleep, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) == 0);
}

/* With no timer's signal arriving, the ptrace sampler follows the thread from call to call. */
static void get_followed(void) {
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(long){-1}, NULL, sizeof(long)) == 0);
    burn(0.05);
    nap(0.05);
}

static void own_seccomp_filter(void) {
    get_followed();
    allow_only_sleep_and_exit();
    for (int i = 0; i < 300; i++) {
        burn(0.0002);
        nap(0.0005);
    }
    _exit(0);
}

static void long_poll(void) {
    get_followed();
    CHECK(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 500) == 0);
}

KEEP static void *in_crowd(void *unused) {
    nap(0.6);
    return unused;
}

static void crowd(void) {
    pthread_t threads[100];
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        threads[i] = start_thread_at(in_crowd, NULL);
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
}

/* As an editor puts the terminal back before it stops. */
static void tidy_and_stop(int number) {
    (void)number;
    nap(0.005);
    CHECK(write(STDOUT_FILENO, "tidied 0\n", 9) == 9);
    raise(SIGSTOP);
}

static void suspended_family(void) {
    if (fork()) {
        CHECK(wait(NULL) > 0);
        return;
    }
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = tidy_and_stop, .sa_flags = SA_RESTART}, NULL);
    tell("pid", getpid());
    getchar();
}

SCENARIO_MAIN(SCENARIO(exec_from_thread), SCENARIO(restartable_sequence), SCENARIO(own_seccomp_filter),
              SCENARIO(long_poll), SCENARIO(crowd), SCENARIO(suspended_family))
