/* Reaches library.c by a call, by a tail jump and through a pointer, each from a function of its own. */
#include "scenario.h"

int library_work(void);
int library_tail(void);
int library_pointed_at(void);

KEEP int by_call(void) {
    return library_work() + 1;
}

KEEP int by_jump(void) {
    return library_tail();
}

/* Outside a PIE, the function's address is that of its PLT stub. */
KEEP int by_pointer(void) {
    int (*volatile pointer)(void) = library_pointed_at;
    return pointer() + 1;
}

int main(void) {
    for (int i = 0; i < 20; i++)
        CHECK(by_call() + by_jump() + by_pointer() == 17);
    return 0;
}
