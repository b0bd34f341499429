/* When the engine cannot go on, it tells the supervisor why and ends the process. The counts so far are kept. */
#pragma once

/* The error is an errno, or 0. */
_Noreturn void engine_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));

_Noreturn void engine_fail_full(const char *contents);

#define ENGINE_ASSERT(condition) \
    ((condition) ? (void)0 : engine_fail(0, "internal error at %s:%d: %s", __FILE__, __LINE__, #condition))
