/* Shapes of call graph. */
#include <setjmp.h>

#include "scenario.h"

KEEP void descend(long depth) {
    if (depth > 0)
        descend(depth - 1);
    else
        spin(1000);
    NO_TAIL_CALL();
}

KEEP void recursion(void) {
    for (int i = 0; i < 3; i++)
        descend(10);
}

KEEP void deep_recursion(void) {
    descend(200000);
    NO_TAIL_CALL();
}

void odd(int n);

KEEP void even(int n) {
    spin(10);
    if (n > 0)
        odd(n - 1);
    NO_TAIL_CALL();
}

KEEP void odd(int n) {
    spin(100);
    even(n - 1);
    NO_TAIL_CALL();
}

KEEP void mutual_recursion(void) {
    even(20);
    NO_TAIL_CALL();
}

KEEP void cheap(void) {
    spin(10);
}

KEEP void middling(void) {
    spin(100);
}

KEEP void costly(void) {
    spin(1000);
}

KEEP void pointers(void) {
    static void (*volatile const targets[])(void) = {cheap, cheap, middling, cheap, costly, middling};
    for (int i = 0; i < 600; i++)
        targets[i % 6]();
}

static jmp_buf landing;

KEEP void dive(int depth, void (*leave)(void)) {
    if (depth > 0)
        dive(depth - 1, leave);
    else
        leave();
    NO_TAIL_CALL();
}

KEEP void jump_out(void) {
    longjmp(landing, 1);
}

KEEP void long_jumps(void) {
    for (volatile int i = 0; i < 50; i++) {
        if (setjmp(landing) == 0)
            dive(5, jump_out);
        spin(100000);
    }
}

KEEP void quit(void) {
    spin(1000);
    exit(7);
}

KEEP void deep_exit(void) {
    dive(5, quit);
    NO_TAIL_CALL();
}

static volatile int complaints;

KEEP __attribute__((cold)) void complain(void) {
    complaints++;
}

/* gcc moves the branch that calls a cold function into checked.cold. */
KEEP int checked(int value) {
    if (value % 10 == 0) {
        complain();
        value += complaints;
    }
    spin(1);
    return value * 3;
}

KEEP void cold_part(void) {
    for (int i = 0; i < 100; i++)
        checked(i);
}

SCENARIO_MAIN(SCENARIO(recursion), SCENARIO(deep_recursion), SCENARIO(mutual_recursion), SCENARIO(pointers),
              SCENARIO(long_jumps), SCENARIO(deep_exit), SCENARIO(cold_part))
