#include "collect/exact/excerpts.h"

#include "profile/builder.h"

enum { DUMPED_PART = 1 };

/* Moves the vfork children, which ran here only until they executed another program, to the end. */
static size_t count_own_threads(struct account *account, pid_t pid) {
    struct thread_account *threads = account->threads.items;
    size_t own = 0;
    for (size_t i = 0; i < account->threads.count; i++) {
        struct thread_account thread = threads[i];
        if (thread.header.pid == pid || thread.header.thread_count > 1) {
            threads[i] = threads[own];
            threads[own++] = thread;
        }
    }
    return own;
}

static void forget_facts(struct profile *profile) {
    static const enum table_kind tables[] = {TABLE_SELVES, TABLE_CALLS,   TABLE_JUMPS,
                                             TABLE_TOTALS, TABLE_THREADS, TABLE_PROCESSES};
    for (size_t i = 0; i < LENGTH_OF(tables); i++)
        profile_clear_table(profile, tables[i]);
}

void excerpt_deliver(struct outlet *outlet, struct harvest *harvest, struct image *image, struct excerpt excerpt) {
    excerpt.pid = image->log->shared->pid;
    excerpt.parent_pid = image->log->shared->parent_pid;
    excerpt.command = image->command;
    if (!excerpt.pid || !outlet->open(outlet, &excerpt))
        return;
    if (excerpt.kind == EXCERPT_DUMP)
        image_dump(image, excerpt.tid, DUMPED_PART);
    CLEANUP(account_deinit) struct account account;
    account_init(&account, image);
    array_for_each (thread, &account.threads)
        stretches_keep_part(&thread->stretches, excerpt.kind == EXCERPT_DUMP ? DUMPED_PART : OPEN_PART);
    image_forget_dumps(image);
    size_t count = count_own_threads(&account, excerpt.pid);
    for (size_t first = 0; first < (outlet->is_by_thread ? count : 1); first++) {
        if (excerpt.tid && account.threads.items[first].header.tid != excerpt.tid)
            continue;
        struct account piece = account;
        piece.threads.items += first;
        piece.threads.count = outlet->is_by_thread ? 1 : count;
        harvest_account(harvest, &piece);
        outlet->take(outlet, &excerpt, outlet->is_by_thread ? (uint32_t)first + 1 : 0, harvest->ledger.profile);
        forget_facts(harvest->ledger.profile);
    }
    outlet->close(outlet, &excerpt);
}
