#include "collect/exact/harvest.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "collect/exact/kernel_entries.h"
#include "collect/machine.h"
#include "profile/builder.h"

/* Processes are kept apart until their rows repeat this many instructions, so that memory follows the code that ran. */
enum { MOST_REPEATED_ROWS = 500000 };

void harvest_init(struct harvest *harvest, struct profile *profile, run_id run, struct catalog *catalog,
                  pid_t first_pid) {
    *harvest = (struct harvest){.profile = profile, .run = run, .first_pid = (uint32_t)first_pid};
    places_init(&harvest->places, profile, catalog);
}

void harvest_deinit(struct harvest *harvest) {
    places_deinit(&harvest->places);
    tally_deinit(&harvest->tally);
    tally_deinit(&harvest->others);
    survivors_deinit(&harvest->survivors);
}

void harvest_work_ahead(struct harvest *harvest, struct image *image) {
    /* Reading a thread's counters fills in the pages that it has not touched, and most threads run the same code. */
    enum { THREADS_LOOKED_AT = 4 };
    uint64_t length = code_log_length(image->log);
    const int64_t *counters;
    for (size_t index = 0;
         length > image->records_seen && index < THREADS_LOOKED_AT && (counters = image_thread(image, index)); index++)
        counts_request_places(image->log, image->records_seen, counters, &harvest->places);
    image->records_seen = length;
    places_resolve(&harvest->places);
}

static process_id add_process(struct harvest *harvest, struct process process, const char *command) {
    process.run = harvest->run;
    process.command = profile_string(harvest->profile, command);
    process.host = harvest->profile->runs.items[harvest->run].host;
    process.has_rank = find_mpi_rank(&process.rank);
    return profile_add_process(harvest->profile, process);
}

static thread_id add_thread(struct harvest *harvest, process_id process, const struct engine_thread_header *header) {
    CLEANUP_FREE char *name = must_strndup(header->name, sizeof header->name);
    return profile_add_thread(harvest->profile, (struct thread){.process = process,
                                                                .tid = (uint32_t)header->tid,
                                                                .name = profile_string(harvest->profile, name),
                                                                .count = header->thread_count});
}

/* The engine keeps a running total beside the counters, so the two check each other. */
static void check_thread(struct harvest *harvest, const struct image *image, const struct engine_thread_header *header,
                         int64_t total) {
    if (!header->is_settled)
        harvest->killed_threads += !image->log->shared->has_ended;
    else if (header->total != ENGINE_TOTAL_BIAS + total)
        profile_warn(harvest->profile,
                     "the counters of thread %d add up to %" PRId64 " instructions, but its running total is %" PRId64
                     ": the program wrote over the engine's memory, or tacho has a fault",
                     header->tid, total, (int64_t)((uint64_t)header->total - ENGINE_TOTAL_BIAS));
}

void harvest_image(struct harvest *harvest, struct image *image, bool is_still_running) {
    struct profile *profile = harvest->profile;
    const struct engine_log *log = image->log->shared;
    struct process row = {.pid = (uint32_t)log->pid, .parent_pid = (uint32_t)log->parent_pid};
    /* The fork failed. */
    if (!row.pid)
        return;
    if (is_still_running)
        survivors_add(&harvest->survivors, log->pid, image->command);
    bool is_apart =
        row.pid == harvest->first_pid || profile->selves.count < profile->locations.count + MOST_REPEATED_ROWS;
    process_id process = is_apart ? add_process(harvest, row, image->command) : 0;
    harvest->other_processes += !is_apart;

    const int64_t *counters;
    for (size_t index = 0; (counters = image_thread(image, index)); index++) {
        struct engine_thread_header header;
        memcpy(&header, counters, sizeof header);
        int64_t total =
            counts_read(image->log, counters, &harvest->places, is_apart ? &harvest->tally : &harvest->others);
        image_release_thread(image, index);
        if (!header.thread_count)
            continue;
        for (size_t number = 0; number < ENGINE_SYSTEM_CALLS; number++)
            harvest->system_calls[number] += header.system_calls[number];
        for (size_t number = 0; number < ENGINE_SIGNALS; number++)
            harvest->signals[number] += header.signals[number];
        if (!is_still_running)
            check_thread(harvest, image, &header, total);
        /* A vfork child runs in its parent's image until it executes another. */
        bool is_borrower = (uint32_t)header.pid != row.pid && header.thread_count == 1;
        struct process borrower = {.pid = (uint32_t)header.pid, .parent_pid = row.pid};
        if (is_apart)
            tally_flush(
                &harvest->tally, profile,
                add_thread(harvest, is_borrower ? add_process(harvest, borrower, image->command) : process, &header));
        else
            harvest->other_threads += header.thread_count;
    }
}

void harvest_finish(struct harvest *harvest) {
    struct profile *profile = harvest->profile;
    add_kernel_entries(profile, harvest->run, harvest->system_calls, harvest->signals);
    if (harvest->other_processes) {
        process_id process =
            add_process(harvest, (struct process){.count = harvest->other_processes}, "[other processes]");
        tally_flush(&harvest->others, profile,
                    profile_add_thread(profile, (struct thread){.process = process, .count = harvest->other_threads}));
    }
    CLEANUP_FREE char *survivors = survivors_describe(&harvest->survivors);
    if (survivors)
        profile_warn(profile, "%s", survivors);
    if (harvest->killed_threads)
        profile_warn(profile,
                     "%u %s killed at an unknown instruction, so a count may be off by one in the block where %s",
                     harvest->killed_threads, harvest->killed_threads == 1 ? "thread was" : "threads were",
                     harvest->killed_threads == 1 ? "it stopped" : "each stopped");
}
