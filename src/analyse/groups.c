#include "analyse/groups.h"

#include <string.h>

#include "analyse/stacks.h"
#include "base/memory.h"

char *process_name(const struct profile *profile, process_id id) {
    const struct process *process = &profile->processes.items[id];
    const char *command = profile_text(profile, process->command);
    CLEANUP_FREE char *first_word = must_strndup(command, strcspn(command, " "));
    string_id path = profile->objects.items[process->executable].path;
    const char *name = basename(path ? profile_text(profile, path) : first_word);
    return must_strdup(*name ? name : "(unknown)");
}

char *thread_name(const struct profile *profile, thread_id id) {
    const struct thread *thread = &profile->threads.items[id];
    return thread->name ? must_strdup(profile_text(profile, thread->name)) : process_name(profile, thread->process);
}

struct grouper {
    const struct profile *profile;
    struct group_request request;
    struct groups *groups;
    ARRAY(process_id) leaders; /* by process: the one whose row it shares */
    ARRAY(bool) listed;        /* by row */
};

static void grouper_deinit(struct grouper *grouper) {
    array_deinit(&grouper->leaders);
    array_deinit(&grouper->listed);
}

static void find_leaders(struct grouper *grouper) {
    CLEANUP_INTERNER struct interner names = {0};
    CLEANUP_MAP struct map first_by_name = {0};
    for (process_id id = 0; id < grouper->profile->processes.count; id++) {
        CLEANUP_FREE char *name = process_name(grouper->profile, id);
        process_id first = map_get_or_set(&first_by_name, interner_add(&names, name, strlen(name)), id);
        array_push(&grouper->leaders, grouper->request.grouping == BY_PROCESS_NAME ? first : id);
    }
}

static void create_rows(struct grouper *grouper) {
    const struct profile *profile = grouper->profile;
    enum grouping grouping = grouper->request.grouping;
    struct groups *groups = grouper->groups;
    size_t count = grouping == BY_THREAD   ? profile->threads.count
                   : grouping == BY_OBJECT ? profile->objects.count
                                           : profile->processes.count;
    groups->storage = must_calloc(count * profile->events.count, sizeof *groups->storage);
    array_resize(&grouper->listed, count);
    for (uint32_t id = 0; id < count; id++)
        array_push(&groups->rows, (struct group){.id = id, .self = groups->storage + id * profile->events.count});
    for (uint32_t id = 1; id < count && grouping != BY_OBJECT; id++) {
        uint32_t row = grouping == BY_THREAD ? id : grouper->leaders.items[id];
        uint32_t folded = grouping == BY_THREAD ? profile->threads.items[id].count : profile->processes.items[id].count;
        groups->rows.items[row].members += folded ?: 1;
        grouper->listed.items[row] = !grouper->request.chosen;
    }
}

/* Returns the group that got the costs, or NULL if the function is not chosen. */
static struct group *add_fact(struct grouper *grouper, thread_id thread, function_id function,
                              const struct cost_columns *costs, size_t row) {
    const struct profile *profile = grouper->profile;
    if (grouper->request.chosen && !grouper->request.chosen[function])
        return NULL;
    uint32_t id = grouper->leaders.items[profile->threads.items[thread].process];
    if (grouper->request.grouping == BY_THREAD)
        id = thread;
    if (grouper->request.grouping == BY_OBJECT)
        id = profile->functions.items[function].object;
    struct group *group = &grouper->groups->rows.items[id];
    grouper->listed.items[id] = true;
    for (event_id event = 0; event < profile->events.count; event++)
        group->self[event] += cost_or_zero(cost_at(costs, event, row));
    return group;
}

static enum code_owner owner_of(const struct profile *profile, const struct sample *sample) {
    object_id id = profile->functions.items[node_function(profile, sample->node)].object;
    const struct object *object = &profile->objects.items[id];
    const char *name = basename(profile_text(profile, object->path));
    if (sample->state == STATE_KERNEL)
        return CODE_KERNEL;
    if (id && id == profile->processes.items[profile->threads.items[sample->thread].process].executable)
        return CODE_EXECUTABLE;
    return strstr(name, ".so") || strcmp(name, "[vdso]") == 0 ? CODE_SHARED : CODE_OTHER;
}

static void add_facts(struct grouper *grouper) {
    const struct profile *profile = grouper->profile;
    event_id cpu;
    if (!profile_find_event(profile, EVENT_NAME_CPU, &cpu))
        cpu = PROFILE_MAX_EVENTS;
    for (size_t row = 0; row < profile->selves.count; row++) {
        const struct self_cost *self = &profile->selves.items[row];
        struct group *group = add_fact(grouper, self->thread, profile->locations.items[self->location].function,
                                       &profile->self_costs, row);
        if (group && cpu < PROFILE_MAX_EVENTS)
            group->cpu[CODE_OTHER] += cost_or_zero(cost_at(&profile->self_costs, cpu, row));
    }
    for (size_t row = 0; row < profile->samples.count; row++) {
        const struct sample *sample = &profile->samples.items[row];
        struct group *group =
            add_fact(grouper, sample->thread, node_function(profile, sample->node), &profile->sample_costs, row);
        if (group && cpu < PROFILE_MAX_EVENTS)
            group->cpu[owner_of(profile, sample)] += cost_or_zero(cost_at(&profile->sample_costs, cpu, row));
    }
}

static int compare_groups(const void *left_group, const void *right_group, void *context) {
    const struct group *left = left_group;
    const struct group *right = right_group;
    event_id event = *(const event_id *)context;
    return COMPARE(right->self[event], left->self[event]) ?: COMPARE(left->id, right->id);
}

void groups_init(struct groups *groups, const struct profile *profile, struct group_request request) {
    *groups = (struct groups){0};
    CLEANUP(grouper_deinit) struct grouper grouper = {.profile = profile, .request = request, .groups = groups};
    find_leaders(&grouper);
    create_rows(&grouper);
    add_facts(&grouper);
    size_t kept = 0;
    array_for_each (group, &groups->rows)
        if (grouper.listed.items[group->id])
            groups->rows.items[kept++] = *group;
    groups->rows.count = kept;
    if (kept && profile->events.count)
        qsort_r(groups->rows.items, kept, sizeof *groups->rows.items, compare_groups, &request.event);
}

void groups_deinit(struct groups *groups) {
    array_deinit(&groups->rows);
    free(groups->storage);
}
