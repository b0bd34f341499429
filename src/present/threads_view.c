/* The threads view: self cost by thread, by process and by process name. */
#include <inttypes.h>

#include "analyse/groups.h"
#include "base/memory.h"
#include "present/json.h"
#include "present/numbers.h"
#include "present/table.h"
#include "present/views.h"

enum { COST, SHARE, OTHER_CLOCK, FIRST_OWNER, PID = FIRST_OWNER + CODE_OWNERS, TID, MEMBERS, NAME };

static void report_groups_init(struct groups *groups, const struct report *report, enum grouping grouping) {
    groups_init(groups, report->profile, (struct group_request){grouping, report->event, report->chosen.items});
}

/* Wall time goes beside CPU time, and CPU time beside anything else. */
static event_id other_clock(const struct report *report) {
    return report->event == report->sampling.cpu ? report->sampling.wall : report->sampling.cpu;
}

static struct text_row group_row(const struct report *report, const struct group *group, enum grouping grouping) {
    const struct profile *profile = report->profile;
    struct text_row row = {0};
    row.cells[COST] = format_cost(profile, report->event, group->self[report->event]);
    row.cells[SHARE] = format_percent(group->self[report->event], report->flat.wholes[report->event]);
    row.extra_cells = event_cells(report, group->self, NULL);
    if (report->sampling.recorded) {
        row.cells[OTHER_CLOCK] = report->beside.count ? NULL : format_seconds(group->self[other_clock(report)]);
        for (size_t owner = 0; owner < CODE_OWNERS; owner++)
            row.cells[FIRST_OWNER + owner] = format_percent(group->cpu[owner], group->self[report->sampling.cpu]);
    }
    const struct thread *thread = grouping == BY_THREAD ? &profile->threads.items[group->id] : NULL;
    process_id id = thread ? thread->process : group->id;
    const struct process *process = &profile->processes.items[id];
    if (grouping != BY_PROCESS_NAME && process->pid)
        row.cells[PID] = must_asprintf("%" PRIu32, process->pid);
    if (thread && thread->tid)
        row.cells[TID] = must_asprintf("%" PRIu32, thread->tid);
    if (grouping == BY_PROCESS_NAME || group->members > 1)
        row.cells[MEMBERS] = format_count((int64_t)group->members);
    if (thread)
        row.cells[NAME] = thread_name(profile, group->id);
    else if (grouping == BY_PROCESS && process->command)
        row.cells[NAME] = must_strdup(profile_text(profile, process->command));
    else
        row.cells[NAME] = process_name(profile, id);
    return row;
}

static void print_groups(const struct report *report, enum grouping grouping, const struct terminal *terminal) {
    static const char *const titles[] = {
        [BY_THREAD] = "Thread", [BY_PROCESS] = "Process", [BY_PROCESS_NAME] = "Process name"};
    CLEANUP_FREE char *title = cost_title(report, "Self");
    const struct text_column columns[] = {
        [COST] = {.title = title},
        [SHARE] = {.title = "Self"},
        [OTHER_CLOCK] = {.title = other_clock(report) == report->sampling.wall ? "Wall" : "CPU", .drop_order = 3},
        [FIRST_OWNER + CODE_KERNEL] = {.title = "Kernel", .drop_order = 4},
        [FIRST_OWNER + CODE_EXECUTABLE] = {.title = "User", .drop_order = 4},
        [FIRST_OWNER + CODE_SHARED] = {.title = "Shared", .drop_order = 4},
        [FIRST_OWNER + CODE_OTHER] = {.title = "Other", .drop_order = 2},
        [PID] = {.title = "PID", .drop_order = grouping == BY_THREAD ? 1 : 5, .style = STYLE_DIM},
        [TID] = {.title = "TID", .drop_order = 5, .style = STYLE_DIM},
        [MEMBERS] = {.title = "Count", .drop_order = 6},
        [NAME] = {.title = titles[grouping], .left_aligned = true, .flexible = true},
    };
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    CLEANUP_GROUPS struct groups groups;
    report_groups_init(&groups, report, grouping);
    add_event_columns(&table, report, OTHER_CLOCK, SELF_COLUMNS);
    struct row_count count = {0};
    array_for_each (group, &groups.rows)
        if (admit_row(report, &count, group->self[report->event]))
            text_table_add(&table, group_row(report, group, grouping));
    text_table_print(&table, terminal);
    print_footer(report, count, "row", terminal);
}

void print_threads_text(struct report *report, const struct terminal *terminal) {
    print_run_facts(report, terminal);
    if (!report->profile->events.count && explain_if_empty(report, terminal))
        return;
    size_t processes = report->profile->processes.count - 1;
    if (processes > 1) {
        print_groups(report, BY_PROCESS_NAME, terminal);
        fputc('\n', terminal->stream);
    }
    if (processes > 1 || (report->profile->threads.count > 2 && report->profile->processes.items[processes].pid)) {
        print_groups(report, BY_PROCESS, terminal);
        fputc('\n', terminal->stream);
    }
    print_groups(report, BY_THREAD, terminal);
}

static json_t *owner_value(const struct report *report, const struct group *group, enum code_owner owner) {
    return report->sampling.recorded ? json_integer(group->cpu[owner]) : NULL;
}

static json_t *group_value(const struct report *report, const struct group *group, enum grouping grouping) {
    const struct profile *profile = report->profile;
    const struct thread *thread = grouping == BY_THREAD ? &profile->threads.items[group->id] : NULL;
    process_id id = thread ? thread->process : group->id;
    const struct process *process = &profile->processes.items[id];
    CLEANUP_FREE char *name = process_name(profile, id);
    return OBJECT_VALUE(
        {"pid", grouping == BY_PROCESS_NAME ? NULL : positive_or_null(process->pid)},
        {"tid", thread ? positive_or_null(thread->tid) : NULL},
        {"name", thread ? string_or_null(profile, thread->name) : text_value(name)},
        {"process", thread ? text_value(name) : NULL},
        {"command", grouping == BY_PROCESS ? string_or_null(profile, process->command) : NULL},
        {"count", positive_or_null(group->members)}, {"self", costs_value(profile, group->self)},
        {"kernel", owner_value(report, group, CODE_KERNEL)}, {"user", owner_value(report, group, CODE_EXECUTABLE)},
        {"shared", owner_value(report, group, CODE_SHARED)}, {"other", owner_value(report, group, CODE_OTHER)});
}

static json_t *groups_value(const struct report *report, enum grouping grouping) {
    CLEANUP_GROUPS struct groups groups;
    report_groups_init(&groups, report, grouping);
    json_t *array = json_array();
    array_for_each (group, &groups.rows)
        append_value(array, group_value(report, group, grouping));
    return array;
}

void print_threads_json(struct report *report, FILE *stream) {
    struct document document = document_open(report, stream);
    document_member(&document, "process_names", groups_value(report, BY_PROCESS_NAME));
    document_member(&document, "processes", groups_value(report, BY_PROCESS));
    CLEANUP_GROUPS struct groups threads;
    report_groups_init(&threads, report, BY_THREAD);
    array_for_each (group, &threads.rows)
        document_row(&document, group_value(report, group, BY_THREAD));
    document_close(&document);
}
