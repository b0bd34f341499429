#include "collect/sample/journal.h"

#include <string.h>

#include "base/memory.h"
#include "collect/machine.h"
#include "collect/openmp/joiner.h"
#include "collect/sample/stack_namer.h"
#include "profile/builder.h"

enum entry_kind { ENTRY_SAMPLE, ENTRY_CALL, ENTRY_PROCESS, ENTRY_THREAD, ENTRY_PART, ENTRY_FORGET, ENTRY_WARNING };

struct entry {
    enum entry_kind kind;
    uint32_t id; /* of the row; for a sample, its event */
    pid_t pid;   /* for a thread, its creator */
    char *text;
    union {
        struct {
            struct sample sample;
            int64_t cost;
            size_t frame_count;
        };
        struct {
            struct call call;
            struct stack_frame site, target;
        };
        struct process process;
        struct thread thread;
    };
};

struct batch {
    ARRAY(struct entry) entries;
    ARRAY(struct stack_frame) frames; /* of the samples, in order */
};

struct journal {
    struct profile *profile;
    run_id run;
    struct stack_namer *namer;
    struct destination *destination;
    struct catalog *catalog;
    struct joiner *joiner; /* or NULL */
    size_t joined_rows;
    pthread_t thread;
    bool has_named;

    pthread_mutex_t lock;
    pthread_cond_t is_wanted, has_written;
    bool is_writing;
    struct batch waiting;
    bool must_name, must_draft, must_write, must_stop;
};

enum { NAME_PAST_BYTES = 4 << 20, MOST_WAITING_BYTES = 32 << 20, MOST_UNWRITTEN_SAMPLES = 1 << 20 };

static void apply_sample(struct journal *journal, const struct entry *entry, const struct stack_frame *frames) {
    int64_t costs[PROFILE_MAX_EVENTS] = {0};
    costs[entry->id] = entry->cost;
    if (entry->id == EVENT_CPU)
        costs[EVENT_WALL] = entry->cost;
    struct sample sample = entry->sample;
    sample.node = stack_namer_add(journal->namer, entry->pid, frames, entry->frame_count);
    profile_add_sample(journal->profile, sample, costs);
}

/* Its time is in the stacks. */
static void apply_call(struct journal *journal, const struct entry *entry) {
    struct call call = entry->call;
    call.site = stack_namer_locate(journal->namer, entry->pid, entry->site);
    call.target = stack_namer_locate(journal->namer, entry->pid, entry->target);
    array_push(&journal->profile->calls, call);
}

static void apply_process(struct journal *journal, const struct entry *entry, string_id command) {
    struct profile *profile = journal->profile;
    struct process process = entry->process;
    place_process_here(profile, journal->run, &process);
    process.command = command;
    process.executable = stack_namer_object(journal->namer, process.executable);
    if (entry->id == profile->processes.count)
        profile_add_process(profile, process);
    profile->processes.items[entry->id] = process;
}

static void apply_thread(struct journal *journal, const struct entry *entry, string_id name) {
    struct profile *profile = journal->profile;
    if (entry->id == profile->threads.count) {
        profile_add_thread(profile, entry->thread);
        if (journal->joiner)
            joiner_note_thread(journal->joiner, entry->id, entry->pid);
    }
    profile->threads.items[entry->id].name = name;
}

static void apply(struct journal *journal, const struct entry *entry) {
    struct profile *profile = journal->profile;
    string_id text = profile_string(profile, entry->text);
    if (entry->kind == ENTRY_CALL) {
        apply_call(journal, entry);
    } else if (entry->kind == ENTRY_PROCESS) {
        apply_process(journal, entry, text);
    } else if (entry->kind == ENTRY_THREAD) {
        apply_thread(journal, entry, text);
    } else if (entry->kind == ENTRY_PART) {
        if (entry->id == profile->parts.count)
            profile_add_part(profile, (struct part){.run = journal->run, .number = entry->id});
        profile->parts.items[entry->id].label = text;
    } else if (entry->kind == ENTRY_FORGET) {
        stack_namer_forget_process(journal->namer, entry->pid);
    } else {
        profile_warn(profile, "%s", entry->text);
    }
}

static void apply_batch(struct journal *journal, const struct batch *batch) {
    size_t first_frame = 0;
    array_for_each (entry, &batch->entries) {
        if (entry->kind != ENTRY_SAMPLE) {
            apply(journal, entry);
        } else if (!journal->destination->rescue.has_failed ||
                   journal->profile->samples.count < MOST_UNWRITTEN_SAMPLES) {
            apply_sample(journal, entry, batch->frames.items + first_frame);
        } else {
            journal->destination->lacks_samples = true;
            profile_warn(journal->profile, "the file could not be written, so the later samples were dropped");
        }
        first_frame += entry->kind == ENTRY_SAMPLE ? entry->frame_count : 0;
    }
}

static void join_workers(struct journal *journal) {
    if (journal->joiner)
        joiner_join(journal->joiner, journal->joined_rows);
}

static void batch_deinit(struct batch *batch) {
    array_deinit(&batch->entries);
    array_deinit(&batch->frames);
}

/* The entries stay where they are, to be named in full later. */
static void write_draft(struct journal *journal) {
    CLEANUP(batch_deinit) struct batch batch = {0};
    pthread_mutex_lock(&journal->lock);
    array_for_each (entry, &journal->waiting.entries)
        array_push(&batch.entries, *entry);
    array_for_each (frame, &journal->waiting.frames)
        array_push(&batch.frames, *frame);
    pthread_mutex_unlock(&journal->lock);

    CLEANUP_PROFILE struct profile *profile = profile_copy(journal->profile);
    struct journal draft = {profile, journal->run, stack_namer_create(journal->catalog, profile, NAMING_QUICK),
                            .destination = journal->destination};
    draft.joiner = journal->joiner ? joiner_create(profile, draft.run, draft.namer) : NULL;
    apply_batch(&draft, &batch);
    join_workers(&draft);
    joiner_destroy(draft.joiner);
    stack_namer_destroy(draft.namer);
    profile_warn(profile, "the run's first seconds are written without source lines or the kernel's names");
    destination_checkpoint(journal->destination, profile);
}

static void *work(void *argument) {
    struct journal *journal = argument;
    for (bool is_last = false; !is_last;) {
        pthread_mutex_lock(&journal->lock);
        while (!journal->must_name && !journal->must_draft && !journal->must_write && !journal->must_stop)
            pthread_cond_wait(&journal->is_wanted, &journal->lock);
        bool may_draft = !journal->must_name && !journal->must_write && !journal->must_stop;
        if (may_draft && !journal->has_named && destination_can_rewrite(journal->destination)) {
            journal->must_draft = false;
            pthread_mutex_unlock(&journal->lock);
            write_draft(journal);
            continue;
        }
        struct batch batch = journal->waiting;
        bool must_write = journal->must_write || journal->must_draft;
        is_last = journal->must_stop;
        journal->waiting = (struct batch){0};
        journal->must_name = journal->must_draft = journal->must_write = false;
        journal->is_writing = must_write;
        pthread_mutex_unlock(&journal->lock);

        apply_batch(journal, &batch);
        journal->has_named |= batch.frames.count > 0;
        array_for_each (entry, &batch.entries)
            free(entry->text);
        batch_deinit(&batch);
        if (must_write || is_last)
            join_workers(journal);
        if (must_write && !is_last) {
            destination_spill(journal->destination, journal->profile);
            journal->joined_rows = journal->profile->samples.count;
        }
        pthread_mutex_lock(&journal->lock);
        journal->is_writing = false;
        pthread_mutex_unlock(&journal->lock);
        pthread_cond_signal(&journal->has_written);
    }
    return NULL;
}

struct error *journal_start(struct profile *profile, run_id run, struct catalog *catalog,
                            struct destination *destination, enum stack_joining joining, struct journal **started) {
    CLEANUP_FREE struct journal *journal = must_malloc(sizeof *journal);
    *journal = (struct journal){profile,
                                run,
                                stack_namer_create(catalog, profile, NAMING_FULL),
                                destination,
                                catalog,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .is_wanted = PTHREAD_COND_INITIALIZER,
                                .has_written = PTHREAD_COND_INITIALIZER};
    journal->joiner = joining == JOIN_WORKERS ? joiner_create(profile, run, journal->namer) : NULL;
    int error = pthread_create(&journal->thread, NULL, work, journal);
    if (error) {
        joiner_destroy(journal->joiner);
        stack_namer_destroy(journal->namer);
        return error_from_errno(error, "cannot start a thread");
    }
    *started = TAKE(journal);
    return NULL;
}

static void wake(struct journal *journal, bool *reason) {
    pthread_mutex_lock(&journal->lock);
    *reason = true;
    pthread_mutex_unlock(&journal->lock);
    pthread_cond_signal(&journal->is_wanted);
}

void journal_name(struct journal *journal) {
    wake(journal, &journal->must_name);
}

void journal_draft(struct journal *journal) {
    wake(journal, &journal->must_draft);
}

void journal_flush(struct journal *journal) {
    wake(journal, &journal->must_write);
}

void journal_sync(struct journal *journal) {
    journal_flush(journal);
    pthread_mutex_lock(&journal->lock);
    while (journal->must_write || journal->is_writing)
        pthread_cond_wait(&journal->has_written, &journal->lock);
    pthread_mutex_unlock(&journal->lock);
}

void journal_finish(struct journal *journal) {
    wake(journal, &journal->must_stop);
    pthread_join(journal->thread, NULL);
    joiner_destroy(journal->joiner);
    stack_namer_destroy(journal->namer);
    free(journal);
}

static void post(struct journal *journal, struct entry entry) {
    pthread_mutex_lock(&journal->lock);
    array_push(&journal->waiting.entries, entry);
    pthread_mutex_unlock(&journal->lock);
}

void journal_process(struct journal *journal, process_id id, struct process process, const char *command,
                     uint32_t executable) {
    process.executable = executable;
    post(journal, (struct entry){ENTRY_PROCESS, id, .text = must_strdup(command), .process = process});
}

void journal_thread(struct journal *journal, thread_id id, struct thread thread, const char *name, pid_t creator) {
    post(journal, (struct entry){ENTRY_THREAD, id, creator, .text = must_strdup(name), .thread = thread});
}

void journal_part(struct journal *journal, part_id id, const char *label) {
    post(journal, (struct entry){ENTRY_PART, id, .text = must_strdup(label)});
}

void journal_call(struct journal *journal, pid_t pid, struct call call, struct stack_frame site,
                  struct stack_frame target) {
    post(journal, (struct entry){ENTRY_CALL, .pid = pid, .call = call, .site = site, .target = target});
}

void journal_forget_process(struct journal *journal, pid_t pid) {
    post(journal, (struct entry){ENTRY_FORGET, .pid = pid});
}

void journal_warn(struct journal *journal, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    post(journal, (struct entry){ENTRY_WARNING, .text = must_vasprintf(format, arguments)});
    va_end(arguments);
}

bool journal_sample(struct journal *journal, pid_t pid, struct sample sample, const struct stack *stack, event_id event,
                    int64_t cost) {
    struct batch *batch = &journal->waiting;
    size_t count = stack->frames.count;
    sample.quality = stack->quality;
    pthread_mutex_lock(&journal->lock);
    size_t bytes =
        batch->frames.count * sizeof *batch->frames.items + batch->entries.count * sizeof *batch->entries.items;
    bool has_room = bytes < MOST_WAITING_BYTES;
    if (has_room) {
        array_reserve(&batch->frames, batch->frames.count + count);
        memcpy(batch->frames.items + batch->frames.count, stack->frames.items, count * sizeof *stack->frames.items);
        batch->frames.count += count;
        array_push(&batch->entries,
                   (struct entry){ENTRY_SAMPLE, event, pid, .sample = sample, .cost = cost, .frame_count = count});
    }
    pthread_mutex_unlock(&journal->lock);
    /* A JIT may soon give the same address to other code. */
    if (bytes > NAME_PAST_BYTES || (count && stack->frames.items[0].object == CATALOG_ANONYMOUS))
        journal_name(journal);
    return has_room;
}
