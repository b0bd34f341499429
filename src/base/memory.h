/* Allocation that cannot fail: when memory runs out, these abort with a message. Release with free(). */
#pragma once

#include <stdarg.h>
#include <stddef.h>

_Noreturn void out_of_memory(void);

/* Passes on what a library allocated, unless it is NULL. */
__attribute__((returns_nonnull)) void *allocated(void *pointer);

__attribute__((returns_nonnull)) void *xmalloc(size_t size);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xreallocarray(void *pointer, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t length);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *xasprintf(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *xvasprintf(const char *format, va_list arguments);
