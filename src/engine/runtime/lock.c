#include "engine/runtime/lock.h"

#include "engine/channel.h"
#include "engine/runtime/linux.h"
#include "engine/thread.h"

#include <linux/futex.h>
#include <time.h>

enum { ATTEMPTS_BEFORE_QUEUEING = 20 };

/* A priority-inheriting futex: the holder's thread id, and the kernel's flags. So a real-time thread that waits lends
 * its priority to the holder, and the kernel tells when the holder is dead. */
static uint32_t state;

static bool change_state(uint32_t from, uint32_t to) {
    return __atomic_compare_exchange_n(&state, &from, to, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

/* Only a child that shares memory, as after vfork, can die and leave others running. */
static void warn_of_dead_holder(void) {
    channel_tell(ENGINE_WARNING, 0, "a child was killed while the engine worked for it, so some counts may be wrong");
}

void engine_lock(void) {
    uint32_t self = (uint32_t)current_thread()->tid;
    for (unsigned attempt = 0; !change_state(0, self); attempt++) {
        /* The kernel hands the lock to a sleeper, so threads that queue at once would go on queueing for ever. */
        if (attempt < ATTEMPTS_BEFORE_QUEUEING) {
            LINUX(SYS_sched_yield);
            continue;
        }
        uint32_t holder = __atomic_load_n(&state, __ATOMIC_RELAXED) | FUTEX_WAITERS;
        long error = LINUX(SYS_futex, &state, FUTEX_LOCK_PI_PRIVATE);
        if (!error) {
            if (__atomic_load_n(&state, __ATOMIC_ACQUIRE) & FUTEX_OWNER_DIED)
                warn_of_dead_holder();
            return;
        }
        if (error == -ESRCH && change_state(holder, self)) {
            warn_of_dead_holder();
            return;
        }
        /* The holder is just dying, or the kernel has no such futexes. */
        LINUX(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000});
    }
}

void engine_unlock(void) {
    if (!change_state((uint32_t)current_thread()->tid, 0))
        LINUX(SYS_futex, &state, FUTEX_UNLOCK_PI_PRIVATE);
}

void engine_lock_survive_fork(void) {
    state = (uint32_t)(current_thread()->tid = (int)LINUX(SYS_gettid));
}
