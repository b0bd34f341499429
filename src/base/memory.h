/* Allocation that cannot fail: when memory runs out, these end tacho with a message. Release with free(). */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* The lower of ulimit -v and -d, in bytes, or RLIM_INFINITY. */
uint64_t memory_limit(void);

__attribute__((noreturn)) void out_of_memory(void);

/* Passes on what a library allocated, unless it is NULL. */
__attribute__((returns_nonnull)) void *allocated(void *pointer);

__attribute__((returns_nonnull)) void *must_malloc(size_t size);
__attribute__((returns_nonnull)) void *must_calloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *must_reallocarray(void *pointer, size_t count, size_t size);
__attribute__((returns_nonnull)) char *must_strdup(const char *text);
__attribute__((returns_nonnull)) char *must_strndup(const char *text, size_t length);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *must_asprintf(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *must_vasprintf(const char *format, va_list arguments);

/* For a block from malloc that is about to be filled. If it is large, page faults are most of the cost of that. */
void prefer_huge_pages(void *block, size_t size);
