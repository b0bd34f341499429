/* Errors are objects. A fallible function returns NULL or an error that its caller owns, and its results leave
 * through its last parameters. A message is one line with no full stop: the file, the place and the cause. */
#pragma once

#include "base/cleanup.h"

/* The status of a collector that could not do its job, and of any command that runs out of memory. */
enum { EXIT_OWN_FAILURE = 125 };

struct error {
    char *message;
    int errnum; /* the errno behind it, or 0 */
};

#define MUST_CHECK __attribute__((warn_unused_result))
#define CLEANUP_ERROR CLEANUP(cleanup_error)

/* Returns from the enclosing function if the call fails. */
#define TRY(call)                        \
    do {                                 \
        struct error *failure_ = (call); \
        if (failure_)                    \
            return failure_;             \
    } while (0)

MUST_CHECK __attribute__((returns_nonnull, format(printf, 1, 2))) struct error *error_create(const char *format, ...);

/* "MESSAGE: strerror(errnum)" */
MUST_CHECK __attribute__((returns_nonnull, format(printf, 2, 3))) struct error *
error_from_errno(int errnum, const char *format, ...);

/* Puts "CONTEXT: " before the message and returns the same error. NULL stays NULL. */
MUST_CHECK __attribute__((format(printf, 2, 3))) struct error *error_wrap(struct error *error, const char *format, ...);

/* Accepts NULL. */
void error_destroy(struct error *error);

static inline void cleanup_error(struct error **error) {
    error_destroy(*error);
}
