/* The buffer in which the kernel leaves one processor's records, oldest first. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In bytes. Each sample takes the whole size of its stack copy in the ring, however short the stack. */
enum {
    LARGEST_STACK_COPY = 65528, /* the kernel's limit */
    LEAST_SAMPLES_IN_RING = 32,
    SMALLEST_RING = 256 << 10,
    AMPLE_RING = LEAST_SAMPLES_IN_RING << 16, /* allows the largest copy */
    LARGEST_RING = 2 * AMPLE_RING,
};

struct ring {
    int cpu;
    int fd; /* of the event that it was mapped from, which it does not own */
    struct perf_event_mmap_page *control;
    size_t size;
};

/* The size is a power of two. Returns false with errno set. */
bool ring_map(struct ring *ring, size_t size);
void ring_unmap(struct ring *ring);

bool ring_is_half_full(const struct ring *ring);

/* The time of the oldest record, or INT64_MAX if there is none. */
int64_t ring_next_time(const struct ring *ring);

/* The oldest record, which stays valid until ring_release, or the next call. */
const struct perf_event_header *ring_peek(const struct ring *ring);
void ring_release(struct ring *ring, const struct perf_event_header *record);
