#include "collect/sample/perf/backlog.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/memory.h"

enum { MOST_BYTES = 32 << 20, SHARE_OF_MEMORY_LIMIT = 32, THREAD_STACK = 256 << 10 };

struct backlog {
    struct ring *rings;
    size_t ring_count;
    const struct record_reader *reader;
    size_t most_bytes;
    int64_t period;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* of the rings too */
    pthread_cond_t is_ending;
    bool must_end, may_have_lost;
    struct copied_record *first, *last;
    size_t bytes;
};

struct backlog *backlog_create(struct ring *rings, size_t ring_count, const struct record_reader *reader) {
    struct backlog *backlog = must_malloc(sizeof *backlog);
    size_t share = memory_limit() / SHARE_OF_MEMORY_LIMIT;
    *backlog = (struct backlog){rings,
                                ring_count,
                                reader,
                                share < MOST_BYTES ? share : MOST_BYTES,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .is_ending = PTHREAD_COND_INITIALIZER};
    return backlog;
}

void backlog_destroy(struct backlog *backlog) {
    if (!backlog)
        return;
    pthread_mutex_lock(&backlog->lock);
    backlog->must_end = true;
    pthread_cond_signal(&backlog->is_ending);
    pthread_mutex_unlock(&backlog->lock);
    if (backlog->has_thread)
        pthread_join(backlog->thread, NULL);
    for (struct copied_record *record; (record = backlog->first); free(record))
        backlog->first = record->next;
    free(backlog);
}

/* False if the rings have nothing older than the limit. */
static bool copy_oldest(struct backlog *backlog, int64_t limit) {
    struct ring *oldest = NULL;
    for (struct ring *ring = backlog->rings; ring < backlog->rings + backlog->ring_count; ring++) {
        int64_t time = ring_next_time(ring);
        if (time < limit) {
            limit = time;
            oldest = ring;
        }
    }
    if (!oldest)
        return false;
    const struct perf_event_header *record = ring_peek(oldest);
    struct copied_record *copy = copy_perf_record(backlog->reader, record, limit);
    backlog->may_have_lost |= ring_is_half_full(oldest);
    ring_release(oldest, record);
    *(backlog->first ? &backlog->last->next : &backlog->first) = copy;
    backlog->last = copy;
    backlog->bytes += copy->header.size;
    return true;
}

static void *keep_emptying(void *argument) {
    struct backlog *backlog = argument;
    pthread_mutex_lock(&backlog->lock);
    while (!backlog->must_end) {
        int64_t now = monotonic_now();
        while (backlog->bytes < backlog->most_bytes && copy_oldest(backlog, now))
            continue;
        struct timespec next = timespec_of(now + backlog->period);
        pthread_cond_clockwait(&backlog->is_ending, &backlog->lock, CLOCK_MONOTONIC, &next);
    }
    pthread_mutex_unlock(&backlog->lock);
    return NULL;
}

void backlog_start_emptying(struct backlog *backlog, int64_t period) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    backlog->period = period;
    backlog->has_thread = pthread_create(&backlog->thread, &attributes, keep_emptying, backlog) == 0;
    pthread_attr_destroy(&attributes);
}

struct copied_record *backlog_take(struct backlog *backlog, int64_t limit) {
    struct copied_record *record = NULL;
    pthread_mutex_lock(&backlog->lock);
    if (backlog->first ? backlog->first->time < limit : copy_oldest(backlog, limit)) {
        record = backlog->first;
        backlog->first = record->next;
        backlog->bytes -= record->header.size;
    }
    pthread_mutex_unlock(&backlog->lock);
    return record;
}

bool backlog_may_have_lost(struct backlog *backlog) {
    pthread_mutex_lock(&backlog->lock);
    bool may_have_lost = backlog->may_have_lost;
    backlog->may_have_lost = false;
    pthread_mutex_unlock(&backlog->lock);
    return may_have_lost;
}
