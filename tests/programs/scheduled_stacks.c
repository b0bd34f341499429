/* What Go's scheduler does to stacks only in races, here in a fixed order. */
#include "scenario.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_SIZE = 1 << 16 };

static _Alignas(16) char stack[STACK_SIZE], new_place[STACK_SIZE], scheduler_stacks[2][STACK_SIZE];
static ucontext_t home, coroutine;
static sem_t has_left, may_go_on;
static void (*interruption)(void);

struct resumption {
    uintptr_t stack_pointer, address;
} left_at;

/* Neither keeps any register. */
void leave_by_calling(void (*scheduler)(void), char *stack_top);
_Noreturn void go_back(void);
__asm__(".pushsection .text\n"
        ".type leave_by_calling, @function\n"
        "leave_by_calling: pop left_at+8(%rip); mov %rsp, left_at(%rip); mov %rsi, %rsp; call *%rdi; ud2\n"
        ".size leave_by_calling, . - leave_by_calling\n"
        ".type go_back, @function\n"
        "go_back: mov left_at(%rip), %rsp; jmp *left_at+8(%rip)\n"
        ".size go_back, . - go_back\n"
        ".popsection");

KEEP static void interrupted_work(void) {
    interruption();
    spin(1000000);
    NO_TAIL_CALL();
}

KEEP static void job(void) {
    interrupted_work();
    _exit(0);
}

static void start(void (*function)(void), char *memory, ucontext_t *from) {
    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = memory, .ss_size = STACK_SIZE};
    makecontext(&coroutine, function, 0);
    CHECK(swapcontext(from, &coroutine) == 0);
}

static pthread_t run_until_it_leaves(void *(*function)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0 && sem_wait(&has_left) == 0);
    return thread;
}

static ucontext_t thread_home;

static void *start_in_thread(void *function) {
    start((void (*)(void))function, stack, &thread_home);
    return NULL;
}

KEEP static void linger(void) {
    CHECK(sem_post(&has_left) == 0 && sem_wait(&may_go_on) == 0);
    setcontext(&thread_home);
}

static char *borrowed_top;

KEEP static void ignore(int number) {
    (void)number;
}

KEEP static void signal_while_borrowing(void) {
    long process = getpid(), number = SYS_kill;
    __asm__ volatile("mov %%rsp, %%rbx; mov %3, %%rsp; syscall; mov %%rbx, %%rsp"
                     : "+a"(number)
                     : "D"(process), "S"(SIGUSR1), "r"(borrowed_top)
                     : "rbx", "rcx", "r11", "memory");
}

KEEP static void signal_on_a_borrowed_stack(void) {
    _Alignas(16) char borrowed[STACK_SIZE];
    borrowed_top = borrowed + STACK_SIZE;
    signal(SIGUSR1, ignore);
    interruption = signal_while_borrowing;
    job();
    borrowed_top = NULL;
}

static void (*next_scheduler)(void) = linger;

KEEP static void leave(void) {
    static int turn;
    leave_by_calling(next_scheduler, scheduler_stacks[turn++] + STACK_SIZE);
    NO_TAIL_CALL();
}

KEEP static void yield(void) {
    CHECK(swapcontext(&coroutine, &home) == 0);
}

static void reused_behind_a_thread(void) {
    CHECK(sem_init(&has_left, 0, 0) == 0 && sem_init(&may_go_on, 0, 0) == 0);
    pthread_t thread = run_until_it_leaves(start_in_thread, (void *)leave);
    interruption = yield;
    start(job, stack, &home);
    CHECK(sem_post(&may_go_on) == 0 && pthread_join(thread, NULL) == 0);
    setcontext(&coroutine);
}

KEEP static void leave_twice(void) {
    leave();
    leave();
    NO_TAIL_CALL();
}

static void *resume_in_thread(void *unused) {
    (void)unused;
    go_back();
}

static void moved_behind_a_thread(void) {
    CHECK(sem_init(&has_left, 0, 0) == 0 && sem_init(&may_go_on, 0, 0) == 0);
    interruption = leave_twice;
    run_until_it_leaves(start_in_thread, (void *)job);
    run_until_it_leaves(resume_in_thread, NULL);
    memcpy(new_place, stack, STACK_SIZE);
    left_at.stack_pointer += (uintptr_t)new_place - (uintptr_t)stack;
    go_back();
}

/* As Go does it, with no call instruction. */
KEEP static void preempt(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_RSP] -= 8;
    *(greg_t *)registers[REG_RSP] = registers[REG_RIP];
    registers[REG_RIP] = (greg_t)leave;
}

KEEP static void be_preempted(void) {
    long thread = gettid(), number = SYS_tkill;
    __asm__ volatile("syscall" : "+a"(number) : "D"(thread), "S"(SIGUSR1) : "rcx", "r11", "memory");
    spin(1000);
    NO_TAIL_CALL();
}

static struct resumption first_preempted;

KEEP static void resume_first_preempted(void) {
    left_at = first_preempted;
    go_back();
}

static void preempted_together(void) {
    CHECK(sem_init(&has_left, 0, 0) == 0 && sem_init(&may_go_on, 0, 0) == 0);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = preempt, .sa_flags = SA_SIGINFO}, NULL) == 0);
    interruption = be_preempted;
    run_until_it_leaves(start_in_thread, (void *)job);
    first_preempted = left_at;
    next_scheduler = resume_first_preempted;
    start(be_preempted, new_place, &home);
}

SCENARIO_MAIN(SCENARIO(signal_on_a_borrowed_stack), SCENARIO(reused_behind_a_thread), SCENARIO(moved_behind_a_thread),
              SCENARIO(preempted_together))
