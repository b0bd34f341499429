#include "collect/calls/counter.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collect/calls/landmarks.h"
#include "collect/exact/wire.h"
#include "collect/procfs.h"

struct call_counter {
    struct tasks *tasks;
    struct engine_files files;
    struct choice choice;
    struct server server;
    int launch_channel;
    bool has_started;
    uint32_t engine_object; /* in the catalog */
    int64_t next_settling;
    size_t rows_written;
};

/* Each image goes to the first process that asks with its pid, so one that has called exec does not get its old one. */
struct code_log *call_counter_log(struct call_counter *counter, struct sampled_process *process) {
    process->own_pid = process->own_pid ?: procfs_own_tid(process->pid);
    for (size_t i = 0; !process->has_own_log && i < counter->server.connections.count; i++) {
        struct image *image = counter->server.connections.items[i].image;
        if (!image || image->is_claimed || image->log->shared->pid != process->own_pid)
            continue;
        code_log_release(process->log);
        process->log = code_log_share(image->log);
        process->has_own_log = image->is_claimed = true;
    }
    return process->log;
}

/* Past 64 threads, later ones take over the counters of those that have ended. */
static const struct engine_thread_header *header_of(struct image *image, size_t index, pid_t own_tid) {
    struct counter_file file;
    return image_thread(image, index, &file) && file.header->tid == own_tid ? file.header : NULL;
}

static pid_t own_tid_of(struct sampled_thread *thread) {
    return thread->own_tid = thread->own_tid ?: procfs_own_tid(thread->tid);
}

static struct image *image_of(struct call_counter *counter, struct sampled_process *process) {
    const struct code_log *log = call_counter_log(counter, process);
    array_for_each (connection, &counter->server.connections)
        if (connection->image && connection->image->log == log)
            return connection->image;
    return NULL;
}

/* Where the thread's counters are in its image, or NULL. */
static const struct engine_thread_header *find_header(struct image *image, struct sampled_thread *thread) {
    const struct engine_thread_header *header = header_of(image, thread->counters_index, own_tid_of(thread));
    for (size_t index = image_thread_count(image); !header && index-- > 0;)
        header = header_of(image, thread->counters_index = index, thread->own_tid);
    return header;
}

static void write_calls(struct call_counter *counter, struct image *image, size_t index,
                        struct sampled_thread *thread) {
    struct tasks *tasks = counter->tasks;
    CLEANUP(amounts_deinit) struct amounts changes = image_take_changes(image, index);
    array_for_each (amount, &changes.list) {
        const struct engine_record *record = amount->record;
        if (record->kind != ENGINE_RECORD_CALL || !tasks->is_recording)
            continue;
        struct call call = {amount_values(&changes, amount)[0], thread ? tasks_publish(tasks, thread) : 0,
                            .part = tasks->part};
        journal_call(tasks->journal, thread ? thread->process->pid : 0, call,
                     (struct stack_frame){record->address, record->object},
                     (struct stack_frame){record->target, record->target_object});
        counter->rows_written++;
    }
}

void call_counter_settle_thread(struct call_counter *counter, struct sampled_thread *thread) {
    struct image *image = image_of(counter, thread->process);
    if (image && find_header(image, thread))
        write_calls(counter, image, thread->counters_index, thread);
}

static void settle_image(struct call_counter *counter, struct image *image) {
    size_t count = image_thread_count(image);
    CLEANUP_FREE struct sampled_thread **owners = must_calloc(count + 1, sizeof(struct sampled_thread *));
    array_for_each (thread, &counter->tasks->threads)
        if (call_counter_log(counter, (*thread)->process) == image->log && find_header(image, *thread))
            owners[(*thread)->counters_index] = *thread;
    for (size_t index = 0; index < count; index++)
        write_calls(counter, image, index, owners[index]);
}

/* The file gains a row for each call site that was active, so a large program's counts are written less often. */
void call_counter_settle(struct call_counter *counter, bool is_urgent) {
    enum { TIME_PER_ROW = MILLISECOND, SHARE_OF_RUN = 10 };
    int64_t now = monotonic_now();
    if (!is_urgent && now < counter->next_settling)
        return;
    counter->rows_written = 0;
    array_for_each (connection, &counter->server.connections)
        if (connection->image)
            settle_image(counter, connection->image);
    int64_t pause = (int64_t)counter->rows_written * TIME_PER_ROW;
    int64_t longest = SECOND + (now - counter->tasks->start) / SHARE_OF_RUN;
    counter->next_settling = now + (pause < longest ? pause : longest);
}

static void take_image(void *counter, struct image *image) {
    settle_image(counter, image);
    image_destroy(image);
}

struct error *call_counter_create(struct tasks *tasks, struct catalog *catalog, struct call_counter **created) {
    TRY(check_engine_limits());
    struct call_counter *counter = *created = must_malloc(sizeof *counter);
    *counter = (struct call_counter){
        tasks, .launch_channel = -1,
        .server = {&counter->files, catalog, .choice = &counter->choice,
                   .settings = {.counts_only_calls = true, .ignores_requests = true, .separate_recursions = 1},
                   .take_image = take_image, .context = counter, .notices.lock = PTHREAD_MUTEX_INITIALIZER}};
    TRY(engine_files_init(&counter->files));
    counter->engine_object = catalog_add(catalog, counter->files.engine);
    int channel;
    TRY(wire_create(&channel, &counter->launch_channel));
    array_push(&counter->server.connections, (struct connection){.socket = channel});
    return NULL;
}

void call_counter_destroy(struct call_counter *counter) {
    if (!counter)
        return;
    server_close_connections(&counter->server);
    notices_deinit(&counter->server.notices);
    engine_files_deinit(&counter->files);
    cleanup_close(&counter->launch_channel);
    free(counter);
}

void call_counter_exec(const struct call_counter *counter, const char *path, char *const *arguments) {
    exec_engine(&counter->files, counter->launch_channel, path, arguments);
}

void call_counter_start(struct call_counter *counter) {
    close(counter->launch_channel);
    counter->launch_channel = -1;
}

void call_counter_watch(const struct call_counter *counter, poll_list *watched) {
    server_watch(&counter->server, watched);
}

void call_counter_serve(struct call_counter *counter, const struct pollfd *polled) {
    server_serve(&counter->server, polled);
    array_for_each (connection, &counter->server.connections)
        counter->has_started |= connection->image != NULL;
}

bool call_counter_has_started(const struct call_counter *counter) {
    return counter->has_started;
}

void call_counter_stop(struct call_counter *counter) {
    enum { MOST_LAST_MESSAGES = 1000 };
    for (int round = 0; round < MOST_LAST_MESSAGES; round++) {
        CLEANUP_ARRAY poll_list watched = {0};
        server_watch(&counter->server, &watched);
        if (poll(watched.items, watched.count, 0) <= 0)
            break;
        server_serve(&counter->server, watched.items);
    }
    server_close_connections(&counter->server);
}

struct error *call_counter_confirm_start(struct call_counter *counter, int status, int *error_status) {
    if (counter->has_started)
        return NULL;
    call_counter_stop(counter);
    return server_explain_false_start(&counter->server, status, error_status);
}

void call_counter_warn(struct call_counter *counter, struct profile *profile) {
    notices_warn(&counter->server.notices, profile);
}

static bool is_engine(const struct call_counter *counter, const struct sampled_process *process) {
    return address_space_executable(process->space) == counter->engine_object;
}

uint32_t call_counter_executable(struct call_counter *counter, struct sampled_process *process) {
    if (!is_engine(counter, process))
        return address_space_executable(process->space);
    const struct code_log *log = call_counter_log(counter, process);
    return log ? log->executable : CATALOG_ANONYMOUS;
}

bool call_counter_is_launcher(struct call_counter *counter, struct sampled_process *process) {
    return !counter->has_started && is_engine(counter, process);
}

/* Of a blocked thread the kernel shows neither r15 nor rbp, so the engine leaves them in its counters. */
static void add_hidden_registers(struct call_counter *counter, struct sampled_thread *thread,
                                 struct thread_snapshot *snapshot) {
    struct image *image = image_of(counter, thread->process);
    const struct engine_thread_header *header = image ? find_header(image, thread) : NULL;
    snapshot->registers[DWARF_R15] = header ? header->system_call_pc : 0;
    snapshot->registers[DWARF_RBP] = header ? header->system_call_rbp : 0;
    snapshot->known_registers |= 1 << DWARF_RBP;
}

void call_counter_unwind(struct call_counter *counter, struct sampled_thread *thread,
                         const struct thread_snapshot *snapshot, struct stack *stack) {
    struct sampled_process *process = thread->process;
    const struct code_log *log = call_counter_log(counter, process);
    struct thread_snapshot restored = *snapshot;
    enum marker own_work = MARKER_ENGINE;
    if (log && !(snapshot->known_registers & 1 << DWARF_R15) &&
        landmarks_is_program_call(log, snapshot->registers[DWARF_RIP]))
        add_hidden_registers(counter, thread, &restored);
    if (log ? landmarks_restore(log, &restored, &own_work) : !is_engine(counter, process)) {
        address_space_unwind(process->space, &restored, stack);
        return;
    }
    array_push(&stack->frames, (struct stack_frame){own_work, OBJECT_MARKER});
    stack->quality = STACK_COMPLETE;
}
