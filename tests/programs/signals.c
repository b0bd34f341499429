/* Signal handlers, and ways to die. */
#include <errno.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

#include "children.h"

typedef void signal_handler(int number, siginfo_t *info, void *context);

#define HANDLER(name)                                                                           \
    KEEP void name(int number __attribute__((unused)), siginfo_t *info __attribute__((unused)), \
                   void *context __attribute__((unused)))

static volatile sig_atomic_t handled;

static void install(int number, signal_handler *handler, int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags}, seen;
    CHECK(sigaction(number, &action, NULL) == 0);
    CHECK(sigaction(number, NULL, &seen) == 0 && seen.sa_sigaction == handler);
}

static void tick_every(long microseconds) {
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static int is_blocked(int number) {
    sigset_t blocked;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0);
    return sigismember(&blocked, number);
}

HANDLER(on_signal) {
    CHECK(info->si_signo == number && is_blocked(number));
    spin(1000);
    handled++;
}

KEEP void raised(void) {
    install(SIGUSR1, on_signal, 0);
    for (int i = 1; i <= 10; i++)
        CHECK(raise(SIGUSR1) == 0 && handled == i && !is_blocked(SIGUSR1));
}

HANDLER(on_outer_signal) {
    CHECK(raise(SIGUSR1) == 0 && handled == 1);
}

KEEP void nested(void) {
    install(SIGUSR1, on_signal, 0);
    install(SIGUSR2, on_outer_signal, SA_RESETHAND);
    CHECK(raise(SIGUSR2) == 0 && signal(SIGUSR2, SIG_DFL) == SIG_DFL);
}

KEEP void suspended(void) {
    sigset_t just_one, none;
    sigemptyset(&none);
    sigemptyset(&just_one);
    sigaddset(&just_one, SIGUSR1);
    install(SIGUSR1, on_signal, 0);
    CHECK(sigprocmask(SIG_BLOCK, &just_one, NULL) == 0 && raise(SIGUSR1) == 0 && handled == 0);
    CHECK(sigsuspend(&none) == -1 && errno == EINTR && handled == 1 && is_blocked(SIGUSR1));
}

static char alternate_stack[1 << 16];

HANDLER(on_alternate_stack) {
    stack_t current;
    CHECK((size_t)__builtin_frame_address(0) - (size_t)alternate_stack < sizeof alternate_stack);
    CHECK(sigaltstack(NULL, &current) == 0 && current.ss_flags == SS_ONSTACK);
    CHECK(raise(SIGUSR1) == 0);
}

static void use_alternate_stack(void) {
    stack_t stack = {.ss_sp = alternate_stack, .ss_size = sizeof alternate_stack};
    CHECK(sigaltstack(&stack, NULL) == 0);
}

KEEP void alternate(void) {
    use_alternate_stack();
    install(SIGUSR1, on_signal, 0);
    install(SIGUSR2, on_alternate_stack, SA_ONSTACK);
    CHECK(raise(SIGUSR2) == 0 && raise(SIGUSR2) == 0 && handled == 2);
}

HANDLER(on_tick) {
    handled++;
}

/* Prints how many rounds it took to be interrupted 200 times, and how many times that was in the end. */
KEEP void hot_loop(void) {
    long rounds = 0;
    install(SIGALRM, on_tick, 0);
    tick_every(500);
    for (; handled < 200; rounds++)
        spin(5);
    tick_every(0);
    printf("%ld %d\n", rounds, handled);
}

/* No call, return or system call gives the signal a convenient place to arrive. */
KEEP void endless_loop(void) {
    install(SIGALRM, on_signal, 0);
    struct itimerval once = {.it_value = {0, 5000}};
    CHECK(setitimer(ITIMER_REAL, &once, NULL) == 0);
    while (!handled) {
    }
}

static int channel[2];

/* On a busy machine, ticks can come before the read has begun. */
HANDLER(write_on_fifth_tick) {
    greg_t offset = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] - (greg_t)raw_read;
    if (offset >= 0 && offset < 5 && ++handled == 5)
        CHECK(write(channel[1], "x", 1) == 1);
}

static long read_under_timer(signal_handler *handler, int flags) {
    char byte;
    CHECK(pipe(channel) == 0);
    install(SIGALRM, handler, flags);
    tick_every(3000);
    long result = raw_read(channel[0], &byte, 1);
    tick_every(0);
    return result;
}

KEEP void restarted_read(void) {
    CHECK(read_under_timer(write_on_fifth_tick, SA_RESTART) == 1);
}

KEEP void interrupted_read(void) {
    CHECK(read_under_timer(on_tick, 0) == -EINTR);
}

static long *page;

HANDLER(unprotect) {
    CHECK(info->si_addr == page && ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] == (greg_t)load_word);
    CHECK(mprotect(page, 1, PROT_READ) == 0);
}

KEEP void repaired_fault(void) {
    page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    *page = 42;
    install(SIGSEGV, unprotect, 0);
    for (int i = 0; i < 10; i++)
        CHECK(mprotect(page, 1, PROT_NONE) == 0 && load_word(page) == 42);
}

static sigjmp_buf landing;

HANDLER(escape) {
    siglongjmp(landing, 1);
}

static void fault_and_escape(int flags) {
    install(SIGSEGV, escape, flags);
    for (volatile int i = 0; i < 10; i++) {
        if (sigsetjmp(landing, 1) == 0)
            load_word(NULL);
        spin(100000);
    }
}

KEEP void escaped_fault(void) {
    fault_and_escape(0);
}

KEEP void escaped_fault_on_alternate_stack(void) {
    use_alternate_stack();
    fault_and_escape(SA_ONSTACK);
}

HANDLER(supply_word) {
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    machine->gregs[REG_RAX] = 42;
    machine->gregs[REG_RIP] += 3;
    spin(1000);
}

KEEP void edited_context(void) {
    install(SIGSEGV, supply_word, 0);
    CHECK(load_word(NULL) == 42);
}

HANDLER(find_stack_disarmed) {
    stack_t current;
    CHECK(sigaltstack(NULL, &current) == 0 && current.ss_flags == SS_DISABLE && !is_blocked(number));
    if (++handled < 3)
        CHECK(raise(number) == 0);
}

KEEP void disarmed_and_undeferred(void) {
    const int auto_disarm = (int)(1U << 31);
    stack_t stack = {alternate_stack, auto_disarm, sizeof alternate_stack};
    CHECK(sigaltstack(&stack, NULL) == 0);
    install(SIGUSR1, find_stack_disarmed, SA_ONSTACK | SA_NODEFER);
    CHECK(raise(SIGUSR1) == 0 && handled == 3);
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == auto_disarm);
    spin(1000);
}

KEEP void overflow(volatile char *previous) {
    volatile char frame[256] = {*previous};
    if (!handled)
        overflow(frame);
    NO_TAIL_CALL();
}

KEEP void stack_overflow(void) {
    use_alternate_stack();
    install(SIGSEGV, escape, SA_ONSTACK);
    if (sigsetjmp(landing, 1) == 0)
        overflow(alternate_stack);
    spin(1000);
}

static void expect_interruption(long result) {
    CHECK(result == -1 && errno == EINTR && handled == 1 && is_blocked(SIGUSR1));
    handled = 0;
    CHECK(raise(SIGUSR1) == 0 && handled == 0);
}

KEEP void temporary_masks(void) {
    sigset_t just_one, none;
    sigemptyset(&none);
    sigemptyset(&just_one);
    sigaddset(&just_one, SIGUSR1);
    install(SIGUSR1, on_tick, SA_RESTART);
    CHECK(sigprocmask(SIG_BLOCK, &just_one, NULL) == 0 && raise(SIGUSR1) == 0);
    expect_interruption(ppoll(NULL, 0, NULL, &none));
    expect_interruption(pselect(0, NULL, NULL, NULL, NULL, &none));
    expect_interruption(epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, -1, &none));
    long ring = syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0});
    if (ring >= 0) /* containers refuse it */
        expect_interruption(syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS, &none, _NSIG / 8));
    spin(1000);
}

static pthread_barrier_t cancellable;

static void clean_up(void *unused __attribute__((unused))) {
    spin(1000);
}

static void *await_cancellation(void *is_asynchronous) {
    pthread_cleanup_push(clean_up, NULL);
    pthread_barrier_wait(&cancellable);
    if (!is_asynchronous)
        pause();
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    while (!handled) {
    }
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancel(void *is_asynchronous) {
    pthread_t thread;
    void *result;
    CHECK(pthread_barrier_init(&cancellable, NULL, 2) == 0);
    CHECK(pthread_create(&thread, NULL, await_cancellation, is_asynchronous) == 0);
    pthread_barrier_wait(&cancellable);
    usleep(10000);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}

KEEP void cancelled_in_a_call(void) {
    cancel(NULL);
}

KEEP void cancelled_in_a_loop(void) {
    cancel("yes");
}

KEEP void job_control(void) {
    int status;
    install(SIGCONT, on_signal, 0);
    pid_t child = fork();
    if (child == 0) {
        while (!handled) {
        }
        _exit(0);
    }
    CHECK(setpgid(child, child) == 0 && kill(child, SIGTSTP) == 0);
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status) && WSTOPSIG(status) == SIGTSTP);
    CHECK(kill(child, SIGCONT) == 0 && ending_of(child) == 0);
}

HANDLER(check_order) {
    CHECK(info->si_value.sival_int == handled++);
}

KEEP void queued(void) {
    enum { COUNT = 500 };
    install(SIGRTMIN, check_order, SA_RESTART);
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < COUNT; i++)
            CHECK(sigqueue(getppid(), SIGRTMIN, (union sigval){i}) == 0);
        _exit(0);
    }
    while (handled < COUNT) {
    }
    CHECK(ending_of(child) == 0);
    spin(1000);
}

KEEP void die_of_fault(void) {
    spin(1000);
    load_word(NULL);
}

KEEP void die_of_trap(void) {
    spin(1000);
    __builtin_trap();
}

KEEP void die_of_abort(void) {
    spin(1000);
    abort();
}

KEEP void die_of_kill(void) {
    spin(1000);
    raise(SIGKILL);
}

KEEP void wait_for_signal(void) {
    spin(1000);
    alarm(60);
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
    pause();
}

HANDLER(exit_in_good_order) {
    _exit(3);
}

KEEP void wait_and_handle(void) {
    install(SIGTERM, exit_in_good_order, 0);
    install(SIGINT, exit_in_good_order, 0);
    wait_for_signal();
}

/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork): vfork is the subject. */
static void start_child_when_told(int shares_memory) {
    CHECK(dprintf(STDOUT_FILENO, "%d\n", getpid()) > 0 && getchar() == '\n');
    if ((shares_memory ? vfork() : fork()) == 0)
        _exit(write(STDOUT_FILENO, "born\n", 5) < 0);
}
/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */

KEEP void fork_when_told(void) {
    start_child_when_told(0);
}

KEEP void vfork_when_told(void) {
    start_child_when_told(1);
}

static volatile sig_atomic_t from_parent;

HANDLER(note_sender) {
    from_parent += number == SIGUSR1 && info->si_pid == getppid();
    handled |= number == SIGUSR2;
}

/* Until SIGUSR2. */
KEEP void note_senders(void) {
    install(SIGUSR1, note_sender, 0);
    install(SIGUSR2, note_sender, 0);
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
    while (!handled)
        usleep(1000);
    printf("%d from the parent\n", from_parent);
}

SCENARIO_MAIN(SCENARIO(fork_when_told), SCENARIO(vfork_when_told), SCENARIO(note_senders), SCENARIO(raised),
              SCENARIO(nested), SCENARIO(suspended), SCENARIO(alternate), SCENARIO(hot_loop), SCENARIO(endless_loop),
              SCENARIO(restarted_read), SCENARIO(interrupted_read), SCENARIO(repaired_fault), SCENARIO(escaped_fault),
              SCENARIO(escaped_fault_on_alternate_stack), SCENARIO(die_of_fault), SCENARIO(die_of_trap),
              SCENARIO(die_of_abort), SCENARIO(die_of_kill), SCENARIO(wait_for_signal), SCENARIO(wait_and_handle),
              SCENARIO(edited_context), SCENARIO(disarmed_and_undeferred), SCENARIO(stack_overflow),
              SCENARIO(temporary_masks), SCENARIO(cancelled_in_a_call), SCENARIO(cancelled_in_a_loop),
              SCENARIO(job_control), SCENARIO(queued))
