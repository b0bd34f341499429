#include "base/error.h"

#include <string.h>

#include "base/memory.h"

static struct error *error_adopt(char *message, int errnum) {
    struct error *error = must_malloc(sizeof *error);
    error->message = message;
    error->errnum = errnum;
    return error;
}

struct error *error_create(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = must_vasprintf(format, arguments);
    va_end(arguments);
    return error_adopt(message, 0);
}

struct error *error_from_errno(int errnum, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *context = must_vasprintf(format, arguments);
    va_end(arguments);
    struct error *error = error_adopt(must_asprintf("%s: %s", context, strerror(errnum)), errnum);
    free(context);
    return error;
}

struct error *error_wrap(struct error *error, const char *format, ...) {
    if (!error)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    char *context = must_vasprintf(format, arguments);
    va_end(arguments);
    char *cause = error->message;
    error->message = must_asprintf("%s: %s", context, cause);
    free(cause);
    free(context);
    return error;
}

void error_destroy(struct error *error) {
    if (error)
        free(error->message);
    free(error);
}
