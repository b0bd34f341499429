/* Programs that confine themselves. Each runs code for the first time afterwards, so the engine has work to do. */
#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "children.h"

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ON(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), RETURN(action)
#define ALLOW(call) ON(call, SECCOMP_RET_ALLOW)
#define FILTER(flags, ...)                                                                  \
    do {                                                                                    \
        struct sock_filter rules[] = {LOAD(nr), __VA_ARGS__};                               \
        struct sock_fprog program = {sizeof rules / sizeof *rules, rules};                  \
        CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);                                 \
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, (long)(flags), &program) == 0); \
    } while (0)

static volatile sig_atomic_t handled;

static void note_signal(int number) {
    handled = number;
}

static void work(void) {
    spin(1000);
    CHECK(write(STDOUT_FILENO, "worked\n", 7) == 7);
}

static void work_through_a_signal(void) {
    while (!handled) {
    }
    work();
}

static void expect_a_signal(void) {
    CHECK(signal(SIGALRM, note_signal) != SIG_ERR);
    ualarm(20000, 0);
}

static void allow_list(void) {
    expect_a_signal();
    FILTER(0, ALLOW(write), ALLOW(rt_sigreturn), ALLOW(exit_group), RETURN(SECCOMP_RET_KILL_PROCESS));
    work_through_a_signal();
}

/* The engine emulates this call, so the kernel would never see it. */
static void allow_list_broken(void) {
    allow_list();
    sigaltstack(NULL, &(stack_t){0});
}

static void strict_and_then(long call) {
    expect_a_signal();
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    work_through_a_signal();
    syscall(call, 0);
}

static void strict(void) {
    strict_and_then(SYS_exit);
}

static void strict_broken(void) {
    strict_and_then(SYS_exit_group);
}

static void answer_for_the_kernel(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(number == SIGSYS && info->si_syscall == SYS_read && info->si_errno == 7 && registers[REG_RAX] == SYS_read);
    CHECK(info->si_call_addr == (char *)raw_read + 4 && registers[REG_RIP] == (greg_t)info->si_call_addr);
    registers[REG_RAX] = registers[REG_RDI] + 1;
}

static void trapped(void) {
    struct sigaction action = {.sa_sigaction = answer_for_the_kernel, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGSYS, &action, NULL) == 0);
    FILTER(0, ALLOW(write), ALLOW(rt_sigreturn), ALLOW(exit_group), RETURN(SECCOMP_RET_TRAP | 7));
    CHECK(raw_read(41, NULL, 0) == 42);
    work();
}

static void *find_refusals(void *barrier) {
    if (barrier)
        pthread_barrier_wait(barrier);
    CHECK(sigaltstack(NULL, &(stack_t){0}) == -1 && errno == EDOM);
    CHECK(syscall(SYS_getppid) == -1 && errno == ERANGE);
    return NULL;
}

static void refuse_some(long flags) {
    FILTER(flags, ON(sigaltstack, SECCOMP_RET_ERRNO | EDOM), RETURN(SECCOMP_RET_ALLOW));
    FILTER(flags, ON(getppid, SECCOMP_RET_ERRNO | ERANGE), ON(sendmsg, SECCOMP_RET_KILL_PROCESS),
           ON(execveat, SECCOMP_RET_KILL_PROCESS), ON(arch_prctl, SECCOMP_RET_LOG), RETURN(SECCOMP_RET_ALLOW));
}

static void after_exec(void) {
    find_refusals(NULL);
    work();
}

static void inherited(void) {
    pthread_t thread;
    refuse_some(0);
    CHECK(pthread_create(&thread, NULL, find_refusals, NULL) == 0 && pthread_join(thread, NULL) == 0);
    pid_t child = fork();
    if (child == 0)
        execl("/proc/self/exe", "sandboxes", "after_exec", NULL);
    CHECK(ending_of(child) == 0);
}

static void synchronized(void) {
    pthread_t thread;
    pthread_barrier_t barrier;
    CHECK(pthread_barrier_init(&barrier, NULL, 2) == 0 && pthread_create(&thread, NULL, find_refusals, &barrier) == 0);
    refuse_some(SECCOMP_FILTER_FLAG_TSYNC);
    pthread_barrier_wait(&barrier);
    CHECK(pthread_join(thread, NULL) == 0);
    work();
}

/* Fails sigaltstack with an error that it works out from the first argument. */
static void calculating(void) {
    FILTER(0, BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sigaltstack, 1, 0), RETURN(SECCOMP_RET_ALLOW), LOAD(args[0]),
           BPF_STMT(BPF_ST, 3), BPF_STMT(BPF_ALU | BPF_MUL | BPF_K, 6), BPF_STMT(BPF_LDX | BPF_MEM, 3),
           BPF_STMT(BPF_ALU | BPF_SUB | BPF_X, 0), BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 1),
           BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 20, 0, 1), RETURN(SECCOMP_RET_ALLOW),
           BPF_STMT(BPF_ALU | BPF_OR | BPF_K, SECCOMP_RET_ERRNO), BPF_STMT(BPF_RET | BPF_A, 0));
    for (long argument = 1; argument < 12; argument++) {
        CHECK(syscall(SYS_sigaltstack, argument, NULL) == -1);
        dprintf(STDOUT_FILENO, "%d\n", errno);
    }
    work();
}

static void become_nobody(void) {
    enum { NOBODY = 65534 };
    CHECK(geteuid() != 0 || (setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0));
}

static void another_user(void) {
    become_nobody();
    pid_t child = fork();
    if (child == 0)
        execl("/proc/self/exe", "sandboxes", "work", NULL);
    CHECK(ending_of(child) == 0);
}

/* The new root holds nothing but a static copy of this program. */
static void another_root(void) {
    CHECK(chroot("root") == 0 && chdir("/") == 0);
    CHECK(execl("/sandboxes", "sandboxes", "work", NULL) == 0);
}

static void *return_at_once(void *argument) {
    return argument;
}

static void locked_memory(void) {
    enum { LIMIT = 8 << 20 };
    pthread_t thread;
    pthread_attr_t small;
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){LIMIT, LIMIT}) == 0);
    become_nobody();
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 1 << 16) == 0);
    CHECK(pthread_create(&thread, &small, return_at_once, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(munlockall() == 0 && mmap(NULL, LIMIT, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    CHECK(mlockall(MCL_CURRENT) == -1 && errno == ENOMEM);
    work();
}

SCENARIO_MAIN(SCENARIO(work), SCENARIO(allow_list), SCENARIO(allow_list_broken), SCENARIO(strict),
              SCENARIO(strict_broken), SCENARIO(trapped), SCENARIO(after_exec), SCENARIO(inherited),
              SCENARIO(synchronized), SCENARIO(calculating), SCENARIO(another_user), SCENARIO(another_root),
              SCENARIO(locked_memory))
