#include "collect/sample/perf/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool ring_map(struct ring *ring, size_t size) {
    void *memory = mmap(NULL, (size_t)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    ring->control = memory == MAP_FAILED ? NULL : memory;
    ring->size = size;
    return ring->control;
}

void ring_unmap(struct ring *ring) {
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    ring->control = NULL;
}

bool ring_is_half_full(const struct ring *ring) {
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) - ring->control->data_tail > ring->size / 2;
}

static const void *data_at(const struct ring *ring, uint64_t offset) {
    return (const char *)ring->control + getpagesize() + ((ring->control->data_tail + offset) & (ring->size - 1));
}

/* Records are whole words, so no word is split by the ring's end. A sample has its time after its id and tid. Other
 * records end with their tid, time and id. */
int64_t ring_next_time(const struct ring *ring) {
    if (__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) == ring->control->data_tail)
        return INT64_MAX;
    const struct perf_event_header *header = data_at(ring, 0);
    return *(const int64_t *)data_at(ring, header->type == PERF_RECORD_SAMPLE ? 3 * sizeof(uint64_t)
                                                                              : header->size - 2 * sizeof(uint64_t));
}

const struct perf_event_header *ring_peek(const struct ring *ring) {
    static uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
    const struct perf_event_header *header = data_at(ring, 0);
    size_t to_end = ring->size - (ring->control->data_tail & (ring->size - 1));
    if (header->size <= to_end)
        return header;
    memcpy(joined, header, to_end);
    memcpy((char *)joined + to_end, data_at(ring, to_end), header->size - to_end);
    return (const struct perf_event_header *)joined;
}

void ring_release(struct ring *ring, const struct perf_event_header *record) {
    __atomic_store_n(&ring->control->data_tail, ring->control->data_tail + record->size, __ATOMIC_RELEASE);
}
