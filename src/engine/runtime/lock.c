#include "engine/runtime/lock.h"

#include "engine/runtime/linux.h"

#include <linux/futex.h>

enum { FREE, HELD, CONTENDED };

static int state;

void engine_lock(void) {
    int expected = FREE;
    if (__atomic_compare_exchange_n(&state, &expected, HELD, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return;
    while (__atomic_exchange_n(&state, CONTENDED, __ATOMIC_ACQUIRE) != FREE)
        LINUX(SYS_futex, &state, FUTEX_WAIT_PRIVATE, CONTENDED);
}

void engine_unlock(void) {
    if (__atomic_exchange_n(&state, FREE, __ATOMIC_RELEASE) == CONTENDED)
        LINUX(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 1);
}
