/* A shared library. PLUGIN_ROUNDS makes different ones of the same layout, which then load at the same address. */
#ifndef PLUGIN_ROUNDS
#define PLUGIN_ROUNDS 10
#endif

int library_work(void) {
    int rounds = 0;
    for (; rounds < PLUGIN_ROUNDS; rounds++)
        __asm__ volatile("");
    return rounds;
}

int library_tail(void) {
    return 2;
}

int library_pointed_at(void) {
    return 3;
}
