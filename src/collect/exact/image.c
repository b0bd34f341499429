#include "collect/exact/image.h"

#include <string.h>

#include "base/memory.h"
#include "resolve/perf_map.h"

struct image_thread {
    struct counter_file file;
    stretch_list stretches;
    /* Where the counters stood at the last boundary. */
    struct amounts amounts;
    struct kernel_entries entries;
};

static void stretches_deinit(stretch_list *stretches) {
    array_for_each (stretch, stretches)
        amounts_deinit(&stretch->amounts);
    array_deinit(stretches);
}

void stretches_keep_part(stretch_list *stretches, part_id part) {
    size_t kept = 0;
    array_for_each (stretch, stretches) {
        if (stretch->part == part)
            stretches->items[kept++] = (struct stretch){OPEN_PART, stretch->amounts};
        else
            amounts_deinit(&stretch->amounts);
    }
    stretches->count = kept;
}

struct error *image_create(const struct image *parent, const char *command, uint64_t capacity, int *log_file,
                           struct image **created) {
    struct code_log *log;
    TRY(code_log_create(parent ? parent->log : NULL, capacity, log_file, &log));
    *created = must_malloc(sizeof **created);
    **created = (struct image){.log = log, .command = must_strdup(command), .lock = PTHREAD_MUTEX_INITIALIZER};
    return NULL;
}

void image_destroy(struct image *image) {
    if (!image)
        return;
    array_for_each (thread, &image->threads) {
        counter_file_deinit(&thread->file);
        stretches_deinit(&thread->stretches);
        amounts_deinit(&thread->amounts);
    }
    array_deinit(&image->threads);
    array_deinit(&image->requested_records);
    if (image->perf_map)
        perf_map_destroy(image->perf_map);
    code_log_release(image->log);
    free(image->command);
    free(image);
}

struct error *image_add_thread(struct image *image, int *counter_file) {
    struct counter_file file;
    TRY(counter_file_init(&file, image->log->capacity, counter_file));
    pthread_mutex_lock(&image->lock);
    array_push(&image->threads, (struct image_thread){.file = file});
    pthread_mutex_unlock(&image->lock);
    return NULL;
}

bool image_thread(struct image *image, size_t index, struct counter_file *file) {
    pthread_mutex_lock(&image->lock);
    bool exists = index < image->threads.count;
    if (exists)
        *file = image->threads.items[index].file;
    pthread_mutex_unlock(&image->lock);
    return exists;
}

size_t image_thread_count(struct image *image) {
    pthread_mutex_lock(&image->lock);
    size_t count = image->threads.count;
    pthread_mutex_unlock(&image->lock);
    return count;
}

struct amounts image_take_changes(struct image *image, size_t index) {
    pthread_mutex_lock(&image->lock);
    struct image_thread *thread = &image->threads.items[index];
    struct amounts now = reading_take(image->log, &thread->file, &image->events).amounts;
    struct amounts changes = amounts_since(&now, &thread->amounts);
    amounts_deinit(&thread->amounts);
    thread->amounts = now;
    pthread_mutex_unlock(&image->lock);
    return changes;
}

static void add_stretch(stretch_list *stretches, part_id part, struct amounts amounts) {
    if (amounts.list.count)
        array_push(stretches, (struct stretch){part, amounts});
    else
        amounts_deinit(&amounts);
}

static bool is_meant(const struct image_thread *thread, pid_t tid) {
    return tid == ALL_THREADS || thread->file.header->tid == tid;
}

/* What came since the last boundary joins the open part, unless the image is paused. */
static void draw_boundary(struct image *image, pid_t tid) {
    array_for_each (thread, &image->threads) {
        if (!is_meant(thread, tid))
            continue;
        struct reading reading = reading_take(image->log, &thread->file, &image->events);
        struct kernel_entries entries = kernel_entries_of(thread->file.header);
        if (!image->is_paused) {
            add_stretch(&thread->stretches, OPEN_PART, amounts_since(&reading.amounts, &thread->amounts));
            kernel_entries_add(&image->entries.open, &entries, &thread->entries);
        }
        amounts_deinit(&thread->amounts);
        thread->amounts = reading.amounts;
        thread->entries = entries;
        image->is_blurred |= reading.is_blurred;
    }
}

static size_t first_open(const stretch_list *stretches) {
    size_t first = stretches->count;
    while (first && stretches->items[first - 1].part == OPEN_PART)
        first--;
    return first;
}

void image_dump(struct image *image, pid_t tid, part_id part) {
    pthread_mutex_lock(&image->lock);
    draw_boundary(image, tid);
    array_for_each (thread, &image->threads)
        for (size_t i = first_open(&thread->stretches); is_meant(thread, tid) && i < thread->stretches.count; i++)
            thread->stretches.items[i].part = part;
    kernel_account_close(&image->entries);
    pthread_mutex_unlock(&image->lock);
}

void image_forget_dumps(struct image *image) {
    pthread_mutex_lock(&image->lock);
    array_for_each (thread, &image->threads)
        stretches_keep_part(&thread->stretches, OPEN_PART);
    pthread_mutex_unlock(&image->lock);
}

void image_zero(struct image *image, pid_t tid) {
    pthread_mutex_lock(&image->lock);
    draw_boundary(image, tid);
    array_for_each (thread, &image->threads)
        for (size_t first = first_open(&thread->stretches); is_meant(thread, tid) && thread->stretches.count > first;)
            amounts_deinit(&thread->stretches.items[--thread->stretches.count].amounts);
    image->entries.open = (struct kernel_entries){0};
    pthread_mutex_unlock(&image->lock);
}

void image_set_paused(struct image *image, bool is_paused) {
    pthread_mutex_lock(&image->lock);
    if (is_paused != image->is_paused)
        draw_boundary(image, ALL_THREADS);
    image->is_paused = is_paused;
    pthread_mutex_unlock(&image->lock);
}

void image_announce_resume(struct image *image, uint32_t resume_count) {
    __atomic_store_n(&image->log->shared->resume_count, resume_count, __ATOMIC_SEQ_CST);
    struct counter_file file;
    for (size_t index = 0; image_thread(image, index, &file); index++)
        __atomic_store_n(&file.header->doorbell, 0, __ATOMIC_SEQ_CST);
}

static void add_thread_account(struct account *account, const struct image_thread *thread) {
    const struct image *image = account->image;
    struct thread_account added = {.header = *thread->file.header};
    if (!added.header.thread_count)
        return;
    array_for_each (stretch, &thread->stretches) {
        add_stretch(&added.stretches, stretch->part, amounts_since(&stretch->amounts, &(struct amounts){0}));
        account->has_dumps |= stretch->part != OPEN_PART;
    }
    struct reading reading = reading_take(image->log, &thread->file, &image->events);
    memcpy(added.totals, reading.totals, sizeof added.totals);
    if (!image->is_paused) {
        if (thread->amounts.list.count) {
            add_stretch(&added.stretches, OPEN_PART, amounts_since(&reading.amounts, &thread->amounts));
        } else {
            add_stretch(&added.stretches, OPEN_PART, reading.amounts);
            reading.amounts = (struct amounts){0};
        }
        struct kernel_entries entries = kernel_entries_of(&added.header);
        kernel_entries_add(&account->entries.open, &entries, &thread->entries);
    }
    amounts_deinit(&reading.amounts);
    array_push(&account->threads, added);
}

void account_init(struct account *account, struct image *image) {
    pthread_mutex_lock(&image->lock);
    *account = (struct account){image, .entries = image->entries, .is_blurred = image->is_blurred};
    array_for_each (thread, &image->threads)
        add_thread_account(account, thread);
    pthread_mutex_unlock(&image->lock);
}

void account_deinit(struct account *account) {
    array_for_each (thread, &account->threads)
        stretches_deinit(&thread->stretches);
    array_deinit(&account->threads);
}
