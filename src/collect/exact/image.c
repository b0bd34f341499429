#include "collect/exact/image.h"

#include <sys/mman.h>

#include "base/memory.h"
#include "collect/exact/memory_file.h"

uint64_t code_log_length(const struct code_log *log) {
    uint64_t length = __atomic_load_n(&log->shared->record_count, __ATOMIC_ACQUIRE);
    return length < log->first_record || length > engine_record_limit(log->capacity) ? log->first_record : length;
}

static void release_log(struct code_log *log) {
    while (log && --log->references == 0) {
        struct code_log *parent = log->parent;
        munmap((void *)log->shared, engine_log_size(log->capacity));
        free(log);
        log = parent;
    }
}

struct error *image_create(const struct image *parent, const char *command, uint64_t capacity, int *log_file,
                           struct image **created) {
    void *view;
    TRY(memory_file_create("tacho-log", engine_log_size(capacity), log_file, &view));
    struct code_log *log = must_malloc(sizeof *log);
    *log = (struct code_log){.shared = view, .capacity = capacity, .references = 1};
    if (parent) {
        log->parent = parent->log;
        log->parent->references++;
        log->first_record = code_log_length(parent->log);
    }
    *created = must_malloc(sizeof **created);
    **created = (struct image){.log = log, .command = must_strdup(command), .lock = PTHREAD_MUTEX_INITIALIZER};
    return NULL;
}

void image_destroy(struct image *image) {
    if (!image)
        return;
    for (size_t index = 0; index < image->threads.count; index++)
        image_release_thread(image, index);
    array_deinit(&image->threads);
    release_log(image->log);
    free(image->command);
    free(image);
}

struct error *image_add_thread(struct image *image, int *counter_file) {
    void *view;
    TRY(memory_file_create("tacho-counters", engine_counter_file_size(image->log->capacity), counter_file, &view));
    pthread_mutex_lock(&image->lock);
    array_push(&image->threads, view);
    pthread_mutex_unlock(&image->lock);
    return NULL;
}

const int64_t *image_thread(struct image *image, size_t index) {
    pthread_mutex_lock(&image->lock);
    const int64_t *counters = index < image->threads.count ? image->threads.items[index] : NULL;
    pthread_mutex_unlock(&image->lock);
    return counters;
}

void image_release_thread(struct image *image, size_t index) {
    if (image->threads.items[index])
        munmap((void *)image->threads.items[index], engine_counter_file_size(image->log->capacity));
    image->threads.items[index] = NULL;
}
