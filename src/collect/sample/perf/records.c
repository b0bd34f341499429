#include "collect/sample/perf/records.h"

#include <string.h>

#include "base/memory.h"
#include "collect/sample/perf/registers_x86_64.h"

struct task_record {
    struct perf_event_header header;
    pid_t pid, parent_pid, tid, parent_tid;
};

struct name_record {
    struct perf_event_header header;
    pid_t pid, tid;
    char name[];
};

struct mapping_record {
    struct perf_event_header header;
    pid_t pid, tid;
    uint64_t address, length, offset;
    uint32_t major, minor;
    uint64_t inode, inode_generation;
    uint32_t protection, flags;
    char path[];
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id, count;
};

struct sample_record {
    struct perf_event_header header;
    uint64_t id;
    pid_t pid, tid;
    int64_t time;
    uint64_t rest[];
};

void record_reader_deinit(struct record_reader *reader) {
    map_deinit(&reader->events_by_id);
    array_deinit(&reader->stack.frames);
}

/* NULL if the sample has no stack. Otherwise the size of the room, which is followed by the room and the size in use.
 */
static const uint64_t *find_stack(const struct record_reader *reader, const struct sample_record *record) {
    event_id event = map_get(&reader->events_by_id, record->id);
    if (event == MAP_MISSING)
        return NULL;
    bool has_period = event != EVENT_CPU && !reader->request->events.items[event - FIRST_PERF_EVENT]->period;
    const uint64_t *frame_count = record->rest + has_period, *abi = frame_count + 1 + *frame_count;
    return *abi == PERF_SAMPLE_REGS_ABI_NONE ? NULL : abi + 1 + DWARF_REGISTERS;
}

struct copied_record *copy_perf_record(const struct record_reader *reader, const struct perf_event_header *record,
                                       int64_t time) {
    const uint64_t *room = record->type == PERF_RECORD_SAMPLE ? find_stack(reader, (const void *)record) : NULL;
    uint64_t used = room && *room ? room[1 + *room / sizeof *room] : 0;
    size_t size = room ? (size_t)((const char *)(room + 1) - (const char *)record) + used : record->size;
    struct copied_record *copy = must_malloc(offsetof(struct copied_record, header) + size);
    *copy = (struct copied_record){.time = time};
    char *bytes = memcpy((char *)copy + offsetof(struct copied_record, header), record, size);
    copy->header.size = (uint16_t)size;
    if (room)
        memcpy(bytes + size - used - sizeof used, &used, sizeof used);
    return copy;
}

/* A thread is unknown if the record of its birth was lost. */
static struct sampled_thread *thread_of(struct tasks *tasks, pid_t pid, pid_t tid) {
    struct sampled_thread *thread = tasks_find(tasks, tid);
    if (thread)
        return thread;
    const struct sampled_thread *sibling = tasks_find_in(tasks, pid);
    thread = tasks_add(tasks, pid, tid, sibling, 0);
    if (!sibling)
        address_space_read_maps(thread->process->space, false);
    return thread;
}

static const uint64_t *read_kernel_frames(struct stack *stack, const uint64_t *at) {
    for (uint64_t left = *at++; left; left--, at++)
        if (*at < PERF_CONTEXT_MAX)
            array_push(&stack->frames, (struct stack_frame){*at - (stack->frames.count > 0), OBJECT_KERNEL});
    return at;
}

static void read_sample(struct record_reader *reader, const struct sample_record *record) {
    struct tasks *tasks = reader->tasks;
    event_id event = map_get(&reader->events_by_id, record->id);
    /* The pid is -1 once an exiting thread has been unhashed. */
    if (!tasks->is_recording || event == MAP_MISSING || record->tid <= 0 || record->pid <= 0)
        return;
    const uint64_t *at = record->rest;
    int64_t cost = event == EVENT_CPU
                       ? tasks->interval
                       : (int64_t)(reader->request->events.items[event - FIRST_PERF_EVENT]->period ?: *at++);
    bool is_in_kernel = (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    struct sampled_thread *thread = thread_of(tasks, record->pid, record->tid);
    at = read_kernel_frames(&reader->stack, at);
    if (*at++ == PERF_SAMPLE_REGS_ABI_NONE) {
        reader->stack.frames.count = 0;
        tasks_book_marker(tasks, thread, MARKER_UNKNOWN_KERNEL, event == EVENT_CPU ? cost : 0);
        return;
    }

    struct thread_snapshot snapshot = {.tid = record->tid};
    read_perf_registers(&snapshot, at, is_in_kernel);
    at += DWARF_REGISTERS;
    snapshot.stack_size = *at++;
    snapshot.stack = (const uint8_t *)at;
    struct sample sample = {record->time - (event == EVENT_CPU ? cost : 0), 1,
                            .state = is_in_kernel ? STATE_KERNEL : STATE_USER};
    if (!snapshot.is_in_syscall || snapshot.stack_size || !reader->stack.frames.count) {
        tasks_book_running(tasks, thread, sample, &reader->stack, &snapshot, event, cost);
        return;
    }
    /* Late in exec or exit the caller's memory is gone, and the kernel's frames are the whole stack. */
    reader->stack.quality = STACK_COMPLETE;
    tasks_book(tasks, thread, sample, &reader->stack, event, cost);
    reader->stack.frames.count = 0;
}

static void read_name(struct tasks *tasks, const struct name_record *record, int64_t time) {
    bool is_exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
    tasks_rename(tasks, is_exec ? tasks_exec(tasks, record->pid, time) : thread_of(tasks, record->pid, record->tid),
                 record->name);
}

static void read_mapping(struct tasks *tasks, const struct mapping_record *record) {
    struct mapping mapping = {record->address, record->address + record->length, record->offset, record->inode,
                              record->path};
    address_space_map(thread_of(tasks, record->pid, record->tid)->process->space, &mapping);
}

static void read_exit(struct tasks *tasks, const struct task_record *record) {
    struct sampled_thread *thread = tasks_find(tasks, record->tid);
    if (thread)
        thread->is_exiting = true;
}

void record_reader_note_losses(struct record_reader *reader, int64_t total) {
    if (total <= reader->losses_noted)
        return;
    if (reader->tasks->is_recording)
        tasks_note_lost(reader->tasks, total - reader->losses_noted);
    reader->losses_noted = total;
}

/* Mappings may have been lost with the samples. */
static void read_loss(struct record_reader *reader, const struct lost_record *record) {
    struct tasks *tasks = reader->tasks;
    record_reader_note_losses(reader, reader->losses_in_records += (int64_t)record->count);
    array_for_each (thread, &tasks->threads)
        if ((*thread)->tid == (*thread)->process->pid && !(*thread)->is_exiting)
            address_space_read_maps((*thread)->process->space, false);
}

void read_perf_record(struct record_reader *reader, const struct copied_record *copy) {
    struct tasks *tasks = reader->tasks;
    const struct perf_event_header *record = &copy->header;
    int64_t time = copy->time;
    const struct task_record *task = (const void *)record;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        read_sample(reader, (const void *)record);
        break;
    case PERF_RECORD_MMAP2:
        read_mapping(tasks, (const void *)record);
        break;
    case PERF_RECORD_COMM:
        read_name(tasks, (const void *)record, time);
        break;
    case PERF_RECORD_FORK:
        tasks_add(tasks, task->pid, task->tid, thread_of(tasks, task->parent_pid, task->parent_tid), time);
        break;
    case PERF_RECORD_EXIT:
        read_exit(tasks, task);
        break;
    case PERF_RECORD_LOST:
        read_loss(reader, (const void *)record);
        break;
    case PERF_RECORD_THROTTLE:
        if (!reader->has_been_throttled)
            journal_warn(tasks->journal, "the kernel throttled the sampling, so some samples are missing; lower -F");
        reader->has_been_throttled = true;
        break;
    default:
        break;
    }
}
