#include "collect/exact/harvest.h"

#include <inttypes.h>

#include "base/memory.h"
#include "collect/exact/parts.h"
#include "collect/machine.h"
#include "profile/builder.h"

/* Processes are kept apart until their rows repeat this many instructions, so that memory follows the code that ran. */
enum { MOST_REPEATED_ROWS = 500000 };

void harvest_init(struct harvest *harvest, struct profile *profile, run_id run, struct catalog *catalog,
                  pid_t first_pid, const struct event_set *events) {
    *harvest = (struct harvest){.ledger = {profile, .run = run}, .first_pid = (uint32_t)first_pid, .events = *events};
    tally_init(&harvest->part, events->count);
    tally_init(&harvest->whole, events->count);
    tally_init(&harvest->ledger.others, events->count);
    places_init(&harvest->places, profile, catalog);
}

void harvest_deinit(struct harvest *harvest) {
    places_deinit(&harvest->places);
    tally_deinit(&harvest->part);
    tally_deinit(&harvest->whole);
    tally_deinit(&harvest->ledger.others);
    survivors_deinit(&harvest->survivors);
}

void harvest_work_ahead(struct harvest *harvest, struct image *image) {
    counts_request_new_places(image, &harvest->places);
    places_resolve(&harvest->places);
}

static process_id add_process(struct ledger *ledger, struct process process, const char *command) {
    place_process_here(ledger->profile, ledger->run, &process);
    process.command = profile_string(ledger->profile, command);
    return profile_add_process(ledger->profile, process);
}

static thread_id add_thread(struct ledger *ledger, process_id process, const struct engine_thread_header *header) {
    CLEANUP_FREE char *name = must_strndup(header->name, sizeof header->name);
    return profile_add_thread(ledger->profile, (struct thread){.process = process,
                                                               .tid = (uint32_t)header->tid,
                                                               .name = profile_string(ledger->profile, name),
                                                               .count = header->thread_count});
}

/* The engine keeps a running total beside the counters, so the two check each other. */
static void check_thread(struct harvest *harvest, const struct image *image, const struct thread_account *thread) {
    const struct engine_thread_header *header = &thread->header;
    if (!header->is_settled) {
        /* A vfork child's end is not the image's. */
        harvest->killed_threads += !image->log->shared->has_ended || header->pid != image->log->shared->pid;
        return;
    }
    struct profile *profile = harvest->ledger.profile;
    for (uint32_t column = 0; column < harvest->events.count; column++) {
        enum engine_event event = harvest->events.events[column];
        int64_t total = (int64_t)((uint64_t)(column ? header->totals[event] : header->total) - ENGINE_TOTAL_BIAS);
        /* A thread may be killed while it books the time of a system call. */
        if (total == thread->totals[column] || event == ENGINE_SYSTEM_CALL_TIME)
            continue;
        profile_warn(profile,
                     "the counters of thread %d add up to %" PRId64 " %s, but its running total is %" PRId64
                     ": the program wrote over the engine's memory, or tacho has a fault",
                     header->tid, thread->totals[column],
                     column ? profile_text(profile, profile->events.items[column].name) : "instructions", total);
        return;
    }
}

static void write_thread(struct harvest *harvest, struct ledger *ledger, const stretch_list *stretches,
                         struct locating *locating, thread_id row) {
    if (!stretches->count)
        return;
    array_for_each (stretch, stretches) {
        counts_add(&stretch->amounts, locating, &harvest->whole);
        parts_reach(ledger->profile, ledger->run, stretch->part);
    }
    const struct stretch *stretch = stretches->items;
    part_id last = stretch[stretches->count - 1].part;
    for (; stretch->part != last; stretch++) {
        counts_add(&stretch->amounts, locating, &harvest->part);
        if (stretch[1].part != stretch->part)
            tally_write_share(&harvest->part, &harvest->whole, ledger->profile, row, stretch->part);
    }
    tally_clear(&harvest->part);
    tally_write_rest(&harvest->whole, stretch != stretches->items, ledger->profile, row, last);
}

static void fold_account(struct ledger *ledger, const struct account *account, struct locating *locating) {
    struct profile *profile = ledger->profile;
    if (!ledger->others_row)
        ledger->others_row = profile_add_thread(
            profile, (struct thread){.process = add_process(ledger, (struct process){0}, "[other processes]")});
    struct thread *row = &profile->threads.items[ledger->others_row];
    profile->processes.items[row->process].count++;
    array_for_each (thread, &account->threads) {
        row->count += thread->header.thread_count;
        array_for_each (stretch, &thread->stretches)
            counts_add(&stretch->amounts, locating, &ledger->others);
    }
}

static void write_account(struct harvest *harvest, struct ledger *ledger, const struct account *account) {
    struct profile *profile = ledger->profile;
    struct image *image = account->image;
    struct process row = {.pid = (uint32_t)image->log->shared->pid,
                          .parent_pid = (uint32_t)image->log->shared->parent_pid};
    /* The fork failed. */
    if (!row.pid)
        return;
    kernel_entries_add(&ledger->entries.open, &account->entries.open, NULL);
    kernel_entries_add(&ledger->entries.dumped, &account->entries.dumped, NULL);
    ledger->is_blurred |= account->is_blurred;
    CLEANUP(locating_deinit) struct locating locating = {&harvest->places, .generated = {profile, .image = image}};
    if (row.pid != harvest->first_pid && !account->has_dumps &&
        profile->selves.count >= profile->locations.count + MOST_REPEATED_ROWS) {
        fold_account(ledger, account, &locating);
        return;
    }
    process_id process = add_process(ledger, row, image->command);
    array_for_each (thread, &account->threads) {
        const struct engine_thread_header *header = &thread->header;
        /* A vfork child runs in its parent's image until it executes another. */
        bool is_borrower = (uint32_t)header->pid != row.pid && header->thread_count == 1;
        struct process borrower = {.pid = (uint32_t)header->pid, .parent_pid = row.pid};
        write_thread(harvest, ledger, &thread->stretches, &locating,
                     add_thread(ledger, is_borrower ? add_process(ledger, borrower, image->command) : process, header));
    }
}

void harvest_account(struct harvest *harvest, const struct account *account) {
    counts_request_places(account, &harvest->places);
    places_resolve(&harvest->places);
    write_account(harvest, &harvest->ledger, account);
}

void harvest_doubts(struct harvest *harvest, const struct account *account, bool is_still_running) {
    const struct image *image = account->image;
    if (!is_still_running) {
        array_for_each (thread, &account->threads)
            check_thread(harvest, image, thread);
    } else if (image->log->shared->pid) {
        survivors_add(&harvest->survivors, image->log->shared->pid, image->command);
    }
}

void harvest_image(struct harvest *harvest, struct image *image, bool is_still_running) {
    CLEANUP(account_deinit) struct account account;
    account_init(&account, image);
    harvest_account(harvest, &account);
    harvest_doubts(harvest, &account, is_still_running);
}

void harvest_label_part(struct harvest *harvest, part_id part, const char *label) {
    struct ledger *ledger = &harvest->ledger;
    parts_reach(ledger->profile, ledger->run, part)->label = profile_string(ledger->profile, label);
}

static void close_open_part(struct ledger *ledger, part_id part) {
    tally_write_rest(&ledger->others, false, ledger->profile, ledger->others_row, part);
    kernel_account_close(&ledger->entries);
    if (part != OPEN_PART) {
        parts_reach(ledger->profile, ledger->run, part);
        parts_close_open(ledger->profile, part);
    }
}

void harvest_dump(struct harvest *harvest, part_id part) {
    close_open_part(&harvest->ledger, part);
}

void harvest_zero(struct harvest *harvest) {
    tally_clear(&harvest->ledger.others);
    harvest->ledger.entries.open = (struct kernel_entries){0};
    parts_discard_open(harvest->ledger.profile);
}

static void close_ledger(struct ledger *ledger) {
    struct profile *profile = ledger->profile;
    close_open_part(ledger, profile->parts.count > 1 ? (part_id)profile->parts.count : OPEN_PART);
    add_kernel_entries(profile, ledger->run, &ledger->entries.dumped);
    if (ledger->is_blurred)
        profile_warn(profile, "threads ran on while a dump, zero, pause or resume read their counters, so calls and "
                              "inclusive costs from that moment may be on the wrong side of it");
}

struct profile *harvest_draft(struct harvest *harvest, struct image *const *images, size_t count) {
    CLEANUP_FREE struct account *accounts = must_calloc(count + 1, sizeof *accounts);
    for (size_t i = 0; i < count; i++) {
        account_init(&accounts[i], images[i]);
        counts_request_places(&accounts[i], &harvest->places);
    }
    places_resolve(&harvest->places);
    struct ledger draft = harvest->ledger;
    draft.profile = profile_copy(draft.profile);
    tally_init(&draft.others, harvest->events.count);
    tally_add_all(&draft.others, &harvest->ledger.others);
    for (size_t i = 0; i < count; i++) {
        write_account(harvest, &draft, &accounts[i]);
        account_deinit(&accounts[i]);
    }
    close_ledger(&draft);
    tally_deinit(&draft.others);
    return draft.profile;
}

void harvest_finish(struct harvest *harvest) {
    struct profile *profile = harvest->ledger.profile;
    close_ledger(&harvest->ledger);
    CLEANUP_FREE char *survivors = survivors_describe(&harvest->survivors);
    if (survivors)
        profile_warn(profile, "%s", survivors);
    if (harvest->killed_threads)
        profile_warn(profile,
                     "%u %s killed at an unknown instruction, so a count may be off by one in the block where %s",
                     harvest->killed_threads, harvest->killed_threads == 1 ? "thread was" : "threads were",
                     harvest->killed_threads == 1 ? "it stopped" : "each stopped");
}
