#include "collect/sample/wait_kinds_x86_64.h"

#include <sys/syscall.h>

enum { NONE = -2 };

/* Numbers from 424 on are the same everywhere, and newer than some headers. Any call not listed is input or output. */
static const struct {
    long call, call_32_bit;
    enum thread_state kind;
} kinds[] = {
    {SYS_restart_syscall, 0, STATE_UNKNOWN},

    {SYS_nanosleep, 162, STATE_SLEEP},
    {SYS_clock_nanosleep, 267, STATE_SLEEP},
    {NONE, 407 /* clock_nanosleep_time64 */, STATE_SLEEP},
    {SYS_pause, 29, STATE_SLEEP},

    {SYS_futex, 240, STATE_LOCK},
    {NONE, 422 /* futex_time64 */, STATE_LOCK},
    {449, 449 /* futex_waitv */, STATE_LOCK},
    {455, 455 /* futex_wait */, STATE_LOCK},
    {SYS_flock, 143, STATE_LOCK},
    {SYS_fcntl, 221, STATE_LOCK},
    {NONE, 55 /* fcntl */, STATE_LOCK},
    {SYS_semop, NONE, STATE_LOCK},
    {SYS_semtimedop, 420, STATE_LOCK},

    {SYS_poll, 168, STATE_POLL},
    {SYS_ppoll, 309, STATE_POLL},
    {NONE, 414 /* ppoll_time64 */, STATE_POLL},
    {SYS_select, 142, STATE_POLL},
    {SYS_pselect6, 308, STATE_POLL},
    {NONE, 413 /* pselect6_time64 */, STATE_POLL},
    {SYS_epoll_wait, 256, STATE_POLL},
    {SYS_epoll_pwait, 319, STATE_POLL},
    {441, 441 /* epoll_pwait2 */, STATE_POLL},

    {SYS_wait4, 114, STATE_OTHER_WAIT},
    {NONE, 7 /* waitpid */, STATE_OTHER_WAIT},
    {SYS_waitid, 284, STATE_OTHER_WAIT},
    {SYS_vfork, 190, STATE_OTHER_WAIT},
    {SYS_clone, 120, STATE_OTHER_WAIT},
    {435, 435 /* clone3 */, STATE_OTHER_WAIT},
    {SYS_rt_sigsuspend, 179, STATE_OTHER_WAIT},
    {SYS_rt_sigtimedwait, 177, STATE_OTHER_WAIT},
    {NONE, 421 /* rt_sigtimedwait_time64 */, STATE_OTHER_WAIT},
};

enum thread_state wait_kind(long call, bool is_32_bit, enum thread_state previous) {
    for (size_t i = 0; i < LENGTH_OF(kinds); i++)
        if (call == (is_32_bit ? kinds[i].call_32_bit : kinds[i].call))
            return kinds[i].kind ?: previous ?: STATE_OTHER_WAIT;
    return STATE_IO;
}
