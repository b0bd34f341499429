#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"

uint64_t memory_limit(void) {
    struct rlimit addresses, data;
    getrlimit(RLIMIT_AS, &addresses);
    getrlimit(RLIMIT_DATA, &data);
    return addresses.rlim_cur < data.rlim_cur ? addresses.rlim_cur : data.rlim_cur;
}

/* No abort, which would pass for the profiled program's. */
void out_of_memory(void) {
    (void)fputs(memory_limit() == RLIM_INFINITY ? "tacho: out of memory\n"
                                                : "tacho: out of memory; raise ulimit -v or -d\n",
                stderr);
    _exit(EXIT_OWN_FAILURE);
}

void *allocated(void *pointer) {
    if (!pointer)
        out_of_memory();
    return pointer;
}

void *must_malloc(size_t size) {
    return allocated(malloc(size ? size : 1));
}

void *must_calloc(size_t count, size_t size) {
    return allocated(calloc(count ? count : 1, size ? size : 1));
}

void *must_reallocarray(void *pointer, size_t count, size_t size) {
    return allocated(reallocarray(pointer, count ? count : 1, size ? size : 1));
}

char *must_strdup(const char *text) {
    return allocated(strdup(text));
}

char *must_strndup(const char *text, size_t length) {
    return allocated(strndup(text, length));
}

char *must_asprintf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vasprintf(format, arguments);
    va_end(arguments);
    return text;
}

char *must_vasprintf(const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return text;
}

/* The advice covers the whole of malloc's mapping, because a mapping that is split in two can no longer grow without a
 * copy. */
void prefer_huge_pages(void *block, size_t size) {
    enum { HUGE_PAGE = 2 << 20 };
    if (size < HUGE_PAGE)
        return;
    size_t into_page = (uintptr_t)block % getpagesize();
    madvise((char *)block - into_page, into_page + malloc_usable_size(block), MADV_HUGEPAGE);
}
