#include "collect/exact/code_log.h"

#include <sys/mman.h>

#include "base/memory.h"
#include "collect/exact/memory_file.h"

struct error *code_log_create(struct code_log *parent, uint64_t capacity, int *fd, struct code_log **created) {
    void *view;
    TRY(memory_file_create("tacho-log", engine_log_size(capacity), fd, &view));
    struct code_log *log = *created = must_malloc(sizeof *log);
    *log = (struct code_log){.shared = view, .parent = parent, .capacity = capacity, .references = 1};
    if (parent) {
        code_log_share(parent);
        log->first_record = code_log_length(parent);
        log->first_landmark = code_log_landmark_count(parent);
        log->executable = parent->executable;
    }
    return NULL;
}

struct code_log *code_log_share(struct code_log *log) {
    if (log)
        log->references++;
    return log;
}

void code_log_release(struct code_log *log) {
    while (log && --log->references == 0) {
        struct code_log *parent = log->parent;
        munmap(log->shared, engine_log_size(log->capacity));
        free(log);
        log = parent;
    }
}

uint64_t code_log_length(const struct code_log *log) {
    uint64_t length = __atomic_load_n(&log->shared->record_count, __ATOMIC_ACQUIRE);
    return length < log->first_record || length > engine_record_limit(log->capacity) ? log->first_record : length;
}

uint64_t code_log_landmark_count(const struct code_log *log) {
    uint64_t count = __atomic_load_n(&log->shared->landmark_count, __ATOMIC_ACQUIRE);
    return count < log->first_landmark || count > engine_landmark_limit(log->capacity) ? log->first_landmark : count;
}
