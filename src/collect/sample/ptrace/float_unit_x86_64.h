/* The floating-point unit of a stopped thread. A set of kinds has the bit 1 << FPE_EVENT_... for each.
 *
 * tacho unmasks exceptions for SSE and AVX alone. The C and Fortran libraries enable a trap for the x87 as well, and
 * that is how the program's own traps are told from tacho's. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "profile/fpe_events.h"

enum { ALL_KINDS = (1 << FPE_KINDS) - 1 };

/* Of a SIGFPE: whether it is not from an integer division, nor sent. */
static inline bool is_float_trap(const siginfo_t *info) {
    return info->si_code >= FPE_FLTDIV && info->si_code <= FPE_FLTINV;
}

/* What is remembered from one stop to the next. */
struct float_unit {
    unsigned armed; /* the kinds that were left to trap for tacho */
    bool has_underflowed;
};

struct float_gap {
    unsigned masked; /* by the program, since the last stop */
    unsigned unseen; /* those of them whose flags are set, so that they may have been raised meanwhile */
};

/* Makes just these kinds trap for tacho. */
struct float_gap float_unit_arm(struct float_unit *unit, pid_t tid, unsigned kinds);

/* For a tracer that remembers nothing. Returns whether any kind had been trapping for tacho. */
bool float_unit_disarm(pid_t tid);

struct float_step {
    unsigned raised; /* none for an exact subnormal result, which traps all the same */
    int signal;      /* the program's own, to be delivered; or 0, or -1 if the thread is gone */
};

/* At a trap: has the instruction run as it would natively, and leaves the flags as they would be. Then it arms the
 * kinds, unless there is a signal to deliver. */
struct float_step float_unit_step(struct float_unit *unit, pid_t tid, unsigned kinds);

struct float_instruction {
    bool can_give_nan;    /* as no comparison does, and no conversion to an integer */
    bool only_sets_flags; /* a division among code that edits the floating-point environment */
};

struct float_instruction float_instruction_at(pid_t tid, uint64_t address);
