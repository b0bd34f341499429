#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "analyse/filter_steps.h"
#include "analyse/groups.h"
#include "base/memory.h"
#include "profile/builder.h"

enum { MOST_LISTED = 8 };

/* What a user can call a row by. */
struct identity {
    int64_t number; /* negative if it has none */
    char *name;
    uint32_t folded;
};

static void identity_deinit(struct identity *identity) {
    free(identity->name);
}

static const struct dimension {
    enum filter_kind kind;
    enum table_kind table;
    const char *noun;
} dimensions[] = {
    {FILTER_RANK, TABLE_PROCESSES, "rank"},
    {FILTER_PROCESS, TABLE_PROCESSES, "process"},
    {FILTER_THREAD, TABLE_THREADS, "thread"},
    {FILTER_PART, TABLE_PARTS, "part"},
};

static struct identity identity_of(const struct profile *profile, enum filter_kind kind, uint32_t id) {
    if (kind == FILTER_THREAD) {
        const struct thread *thread = &profile->threads.items[id];
        return (struct identity){thread->tid, thread_name(profile, id), thread->count};
    }
    if (kind == FILTER_PART) {
        const struct part *part = &profile->parts.items[id];
        return (struct identity){part->number, must_strdup(profile_text(profile, part->label)), 0};
    }
    const struct process *process = &profile->processes.items[id];
    if (kind == FILTER_RANK)
        return (struct identity){process->has_rank ? (int64_t)process->rank : -1, must_strdup(""), 0};
    return (struct identity){process->pid, process_name(profile, id), process->count};
}

bool filter_read_numbers(const char *list, int64_t number, bool *listed) {
    *listed = false;
    for (char *end;; list = end + 1) {
        if (!isdigit((unsigned char)*list))
            return false;
        int64_t first = strtoll(list, &end, 10);
        int64_t last = *end == '-' && isdigit((unsigned char)end[1]) ? strtoll(end + 1, &end, 10) : first;
        *listed |= number >= first && number <= last;
        if (*end != ',')
            return !*end;
    }
}

static bool identity_matches(const struct identity *identity, const char *value) {
    bool listed;
    if (filter_read_numbers(value, identity->number, &listed))
        return listed;
    return *identity->name && (strcmp(value, identity->name) == 0 || fnmatch(value, identity->name, 0) == 0);
}

static struct error *no_match(const struct profile *profile, const struct dimension *dimension, const char *value) {
    CLEANUP_FREE char *known = NULL;
    size_t count = table_rows(&profile_tables[dimension->table], profile)->count;
    for (uint32_t id = 1, listed = 0; id < count && listed <= MOST_LISTED; id++) {
        CLEANUP(identity_deinit) struct identity identity = identity_of(profile, dimension->kind, id);
        if (identity.number < 0)
            continue;
        CLEANUP_FREE char *before = known;
        known = listed++ == MOST_LISTED ? must_asprintf("%s and more", before)
                                        : must_asprintf("%s%s%" PRId64 "%s%s", before ?: "", before ? ", " : "",
                                                        identity.number, *identity.name ? " " : "", identity.name);
    }
    return error_create("no %s matches '%s'; the profile has %s", dimension->noun, value, known ?: "none");
}

static struct error *filter_dimension(const struct filter *filter, struct profile *profile,
                                      const struct dimension *dimension) {
    size_t count = table_rows(&profile_tables[dimension->table], profile)->count;
    CLEANUP_FREE bool *kept = must_calloc(count, sizeof *kept);
    bool folded = false;
    array_for_each (value, &filter->values[dimension->kind]) {
        bool found = false;
        for (uint32_t id = 1; id < count; id++) {
            CLEANUP(identity_deinit) struct identity identity = identity_of(profile, dimension->kind, id);
            folded |= identity.folded > 1;
            if (identity_matches(&identity, *value))
                found = kept[id] = true;
        }
        if (!found)
            return no_match(profile, dimension, *value);
    }
    if (folded)
        profile_warn(profile, "--%s is not exact: some rows of the profile stand for more than one %s", dimension->noun,
                     dimension->noun);
    filter_rows(profile, dimension->table, kept);
    return NULL;
}

/* So that the header and the figures of usage are of what is left. */
static void drop_empty_owners(struct profile *profile, bool by_thread) {
    CLEANUP_FREE bool *processes = must_calloc(profile->processes.count, sizeof *processes);
    array_for_each (thread, &profile->threads)
        processes[thread->process] = true;
    if (by_thread)
        filter_rows(profile, TABLE_PROCESSES, processes);
    CLEANUP_FREE bool *runs = must_calloc(profile->runs.count, sizeof *runs);
    array_for_each (process, &profile->processes)
        runs[process->run] = true;
    for (size_t id = 1; id < profile->processes.count; id++)
        if (!profile->processes.items[id].run)
            return;
    if (profile->processes.count > 1)
        filter_rows(profile, TABLE_RUNS, runs);
}

struct error *filter_tasks(const struct filter *filter, struct profile *profile) {
    for (size_t i = 0; i < LENGTH_OF(dimensions); i++) {
        if (!filter->values[dimensions[i].kind].count)
            continue;
        TRY(filter_dimension(filter, profile, &dimensions[i]));
        if (dimensions[i].kind != FILTER_PART)
            drop_empty_owners(profile, dimensions[i].kind == FILTER_THREAD);
    }
    return NULL;
}
