/* The perf sampler: an inherited task clock on each processor, whose samples carry registers and a copy of the stack.
 */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/sysinfo.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/procfs.h"
#include "collect/sample/perf/backlog.h"

enum { ALL_RINGS = 48 << 20 };

struct perf_sampler {
    struct sampler sampler;
    struct record_reader reader;
    struct perf_settings settings;
    ARRAY(struct ring) rings;
    ARRAY(int) events;
    struct backlog *backlog;
};

/* The kernel tells of a loss only along with the next record that fits into the same ring, and none may come. */
static void count_losses(struct perf_sampler *perf) {
    int64_t total = 0;
    array_for_each (event, &perf->events)
        total += perf_event_losses(*event);
    record_reader_note_losses(&perf->reader, total);
}

static void attend(struct sampler *sampler) {
    struct perf_sampler *perf = (struct perf_sampler *)sampler;
    int64_t limit = monotonic_now();
    for (struct copied_record *record; perf->backlog && (record = backlog_take(perf->backlog, limit)); free(record))
        read_perf_record(&perf->reader, record);
    if (perf->backlog && perf->settings.counts_losses && backlog_may_have_lost(perf->backlog))
        count_losses(perf);
}

static void start_helpers(struct sampler *sampler) {
    backlog_start_emptying(((struct perf_sampler *)sampler)->backlog, sampler->longest_pause);
}

static void stop(struct sampler *sampler) {
    struct perf_sampler *perf = (struct perf_sampler *)sampler;
    backlog_destroy(TAKE(perf->backlog));
    array_for_each (event, &perf->events)
        close(*event);
    array_for_each (ring, &perf->rings) {
        ring_unmap(ring);
        cleanup_close(&ring->fd);
    }
    array_deinit(&perf->events);
    array_deinit(&perf->rings);
}

static void destroy(struct sampler *sampler) {
    stop(sampler);
    record_reader_deinit(&((struct perf_sampler *)sampler)->reader);
    free(sampler);
}

static bool map_rings(struct perf_sampler *perf, size_t size) {
    bool is_mapped = true;
    array_for_each (ring, &perf->rings)
        ring_unmap(ring);
    array_for_each (ring, &perf->rings)
        is_mapped = is_mapped && ring_map(ring, size);
    return is_mapped;
}

/* The rings belong to events of tacho's own that are never enabled, so that they outlive any thread. */
static struct error *create_rings(struct perf_sampler *perf) {
    struct perf_settings settings = perf->settings;
    settings.starts_at_exec = false;
    settings.includes_kernel = true;
    for (int cpu = 0, count = get_nprocs_conf(); cpu < count; cpu++) {
        int fd = perf_event_open_for(&perf_task_clock, &settings, 0, cpu);
        if (fd < 0 && settings.includes_kernel && !perf->rings.count) {
            settings.includes_kernel = false;
            fd = perf_event_open_for(&perf_task_clock, &settings, 0, cpu);
        }
        if (fd >= 0)
            array_push(&perf->rings, (struct ring){.cpu = cpu, .fd = fd});
        else if (errno != ENODEV)
            return perf_explain_refusal(&perf_task_clock, errno);
    }
    perf->settings.includes_kernel = settings.includes_kernel;

    size_t size = LARGEST_RING;
    while (size > SMALLEST_RING && size * perf->rings.count > ALL_RINGS)
        size /= 2;
    while (!map_rings(perf, size))
        if ((size /= 2) < SMALLEST_RING)
            return error_create("perf has too little locked memory for its buffers; raise ulimit -l");
    perf->settings.stack_bytes = size < AMPLE_RING ? size / LEAST_SAMPLES_IN_RING : LARGEST_STACK_COPY;
    int64_t samples_that_fit = (int64_t)(size / perf->settings.stack_bytes);
    perf->sampler.longest_pause =
        perf->reader.request->events.count ? MILLISECOND : samples_that_fit * settings.interval / 4;
    return NULL;
}

/* A thread that has ended meanwhile is no error. */
static struct error *open_events(struct perf_sampler *perf, pid_t tid) {
    const struct record_request *request = perf->reader.request;
    for (size_t i = 0; i <= request->events.count; i++) {
        const struct perf_event_kind *kind = i ? request->events.items[i - 1] : &perf_task_clock;
        array_for_each (ring, &perf->rings) {
            uint64_t id;
            int fd = perf_event_open_for(kind, &perf->settings, tid, ring->cpu);
            if (fd < 0)
                return errno == ESRCH ? NULL : perf_explain_refusal(kind, errno);
            array_push(&perf->events, fd);
            if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 ||
                (!perf->settings.starts_at_exec && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) != 0))
                return perf_explain_refusal(kind, errno);
            map_set(&perf->reader.events_by_id, id, i ? FIRST_PERF_EVENT + (uint32_t)i - 1 : EVENT_CPU);
        }
    }
    return NULL;
}

/* A thread born to one that has events inherits them, and is known by its record. Others need another pass. */
static struct error *attach(struct perf_sampler *perf, pid_t pid) {
    enum { MOST_PASSES = 10 };
    struct tasks *tasks = perf->reader.tasks;
    bool has_found_more = true;
    for (int pass = 0; has_found_more && pass < MOST_PASSES; pass++) {
        CLEANUP_ARRAY pid_list threads = procfs_threads(pid);
        attend(&perf->sampler);
        has_found_more = false;
        array_for_each (tid, &threads) {
            if (tasks_find(tasks, *tid))
                continue;
            TRY(open_events(perf, *tid));
            tasks_add(tasks, pid, *tid, tasks_find_in(tasks, pid), 0);
            has_found_more = true;
        }
    }
    struct sampled_thread *thread = tasks_find_in(tasks, pid);
    if (thread)
        address_space_read_maps(thread->process->space, false);
    return NULL;
}

static struct error *start(struct perf_sampler *perf, const struct child *child) {
    perf->settings.counts_losses = perf_can_count_losses();
    TRY(create_rings(perf));
    perf->reader.tasks->sees_kernel = perf->settings.includes_kernel;
    perf->backlog = backlog_create(perf->rings.items, perf->rings.count, &perf->reader);
    if (child)
        TRY(open_events(perf, child->pid));
    array_for_each (pid, &perf->reader.request->pids)
        TRY(attach(perf, *pid));
    return NULL;
}

struct error *perf_sampler_create(struct tasks *tasks, const struct record_request *request, struct child *child,
                                  struct sampler **created) {
    struct perf_sampler *perf = must_malloc(sizeof *perf);
    *perf = (struct perf_sampler){
        .sampler = {"perf", .attend = attend, .stop = stop, .destroy = destroy, .start_helpers = start_helpers},
        .reader = {.tasks = tasks, .request = request},
        .settings = {.interval = tasks->interval, .starts_at_exec = child},
    };
    struct error *error = start(perf, child);
    if (error)
        destroy(&perf->sampler);
    *created = error ? NULL : &perf->sampler;
    return error;
}
