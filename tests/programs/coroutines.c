/* Stacks that take turns on a thread. */
#include "scenario.h"

#include <pthread.h>
#include <setjmp.h>
#include <ucontext.h>

enum { ROUNDS = 50, STACK_SIZE = 1 << 16 };

static ucontext_t contexts[3];
static int running;

/* Every stack waits in this one call, so a return address cannot tell them apart. */
KEEP static void switch_to(int next) {
    int previous = running;
    running = next;
    CHECK(swapcontext(&contexts[previous], &contexts[next]) == 0);
}

KEEP static void work_and_switch(long rounds, int next) {
    spin(rounds);
    switch_to(next);
    spin(rounds);
    NO_TAIL_CALL();
}

KEEP static void first(void) {
    for (;;)
        work_and_switch(1000, 2);
}

KEEP static void second(void) {
    for (;;)
        work_and_switch(30000, 0);
}

static void prepare(int index, void (*function)(void), char *stack) {
    CHECK(getcontext(&contexts[index]) == 0);
    contexts[index].uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    contexts[index].uc_link = &contexts[0];
    makecontext(&contexts[index], function, 0);
}

KEEP static void resumer(void) {
    for (int round = 0; round < ROUNDS; round++)
        work_and_switch(500, 1);
}

static void static_stacks(void) {
    static char stacks[2][STACK_SIZE];
    prepare(1, first, stacks[0]);
    prepare(2, second, stacks[1]);
    resumer();
}

static void stacks_in_a_frame(void) {
    char stacks[2][STACK_SIZE];
    prepare(1, first, stacks[0]);
    prepare(2, second, stacks[1]);
    resumer();
}

KEEP static void brief(void) {
    spin(1000);
    running = 0;
}

static void many_that_end(void) {
    static char stack[STACK_SIZE];
    for (int round = 0; round < 20000; round++) {
        prepare(1, brief, stack);
        switch_to(1);
    }
}

static void *resume_once(void *unused) {
    switch_to(1);
    return unused;
}

static void changing_threads(void) {
    static char stacks[2][STACK_SIZE];
    prepare(1, first, stacks[0]);
    prepare(2, second, stacks[1]);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, resume_once, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
}

static jmp_buf places[2];

KEEP static void jump_to(int next) {
    if (!_setjmp(places[!next]))
        _longjmp(places[next], 1);
}

KEEP static void jumper(void) {
    for (;;) {
        jump_to(0);
        spin(30000);
    }
}

static void by_longjmp(void) {
    static char stack[STACK_SIZE];
    prepare(1, jumper, stack);
    if (!_setjmp(places[0]))
        setcontext(&contexts[1]);
    for (int round = 0; round < ROUNDS; round++)
        jump_to(1);
}

static struct waiting { void *stack_pointer, *address; } waiting[3];

static inline __attribute__((always_inline)) void switch_inline(struct waiting *from, struct waiting *to) {
    __asm__ volatile("sub $128, %%rsp; push %%rbp; lea 1f(%%rip), %%rax; mov %%rsp, (%0); mov %%rax, 8(%0);"
                     "mov (%1), %%rsp; jmp *8(%1); 1: pop %%rbp; add $128, %%rsp"
                     : "+D"(from), "+S"(to)
                     :
                     : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "memory");
}

KEEP static void yield_and_work(int self, long rounds) {
    switch_inline(&waiting[self], &waiting[0]);
    spin(rounds);
    NO_TAIL_CALL();
}

KEEP static void light_fibre(void) {
    for (;;)
        yield_and_work(1, 1000);
}

KEEP static void heavy_fibre(void) {
    for (;;)
        yield_and_work(2, 30000);
}

KEEP static void by_inline_assembly(void) {
    static _Alignas(16) char stacks[2][STACK_SIZE];
    waiting[1] = (struct waiting){stacks[0] + STACK_SIZE - 8, (void *)light_fibre};
    waiting[2] = (struct waiting){stacks[1] + STACK_SIZE - 8, (void *)heavy_fibre};
    for (int turn = 0; turn < 2 * (ROUNDS + 1); turn++)
        switch_inline(&waiting[0], &waiting[1 + turn % 2]);
    spin(100000);
    NO_TAIL_CALL();
}

SCENARIO_MAIN(SCENARIO(static_stacks), SCENARIO(stacks_in_a_frame), SCENARIO(many_that_end), SCENARIO(changing_threads),
              SCENARIO(by_longjmp), SCENARIO(by_inline_assembly))
