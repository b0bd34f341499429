/* What this machine allows, found by trying it on a child of tacho's own. NULL means that it worked. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Each opens an event as the perf sampler would, and waits for a sample. */
MUST_CHECK struct error *try_perf_user_stacks(void);
MUST_CHECK struct error *try_perf_kernel_stacks(void);
MUST_CHECK struct error *try_perf_cycles(void);

/* The size of the rings that can be had for all CPUs at once, up to `wanted`, a power of two; or 0. */
size_t try_perf_rings(size_t wanted);

MUST_CHECK struct error *try_kernel_symbols(void);

/* Tracing and stopping a child. */
MUST_CHECK struct error *try_ptrace(void);

/* Reading a sleeping child's system call and stack, without stopping it. */
MUST_CHECK struct error *try_reading_waits(void);

/* Tracing a process that is not the tracer's descendant. */
MUST_CHECK struct error *try_attach(void);

/* Counting the instructions of `true`. */
MUST_CHECK struct error *try_counting(void);

MUST_CHECK struct error *try_libc_debug_info(void);
