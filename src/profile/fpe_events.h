/* The events of `record --fpe`. Each occurrence is a sample of its own, with a cost of 1. */
#pragma once

enum fpe_event {
    FPE_EVENT_INVALID,
    FPE_EVENT_DIVIDE,
    FPE_EVENT_OVERFLOW,
    FPE_EVENT_UNDERFLOW,
    FPE_KINDS, /* the events before this are the exceptions, and the others say more about them */
    FPE_EVENT_NAN = FPE_KINDS,
    FPE_EVENT_CAPPED,
    FPE_EVENTS,
};

static const struct {
    const char *name, *description;
} fpe_events[FPE_EVENTS] = {
    {"fpe_invalid", "invalid operations"},
    {"fpe_divide", "divisions by zero"},
    {"fpe_overflow", "overflows"},
    {"fpe_underflow", "underflows"},
    {"fpe_nan", "invalid operations that gave a NaN"},
    {"fpe_capped", "pauses in the counting of floating-point exceptions"},
};

/* How a warning begins, with a kind's description. Readers mark that kind's counts by it, whatever they filter out. */
#define FPE_LOWER_BOUND_WARNING "the counts of %s are lower bounds"
