/* The openmp view: threads' time as work and losses, for the whole run and by region, thread and function. */
#include <inttypes.h>
#include <string.h>

#include "analyse/groups.h"
#include "analyse/openmp.h"
#include "base/memory.h"
#include "present/json.h"
#include "present/numbers.h"
#include "present/views.h"

static const struct {
    const char *key, *title, *name, *meaning;
} kinds[OPENMP_TIMES] = {
    [OPENMP_WORK] = {"work", "Work", "work", "in the program's own code"},
    [OPENMP_OVERHEAD] = {"overhead", "Overhead", "parallelisation overhead",
                         "forking, joining, handing out loops and tasks"},
    [OPENMP_IMBALANCE] = {"imbalance", "Imbalance", "load imbalance", "waiting for a slower thread at a region's end"},
    [OPENMP_INSUFFICIENT] = {"insufficient", "Serial", "insufficient parallelism",
                             "idle while the master runs serial code"},
    [OPENMP_BARRIER] = {"barrier", "Barrier", "barrier loss", "at barriers inside a region"},
    [OPENMP_SYNC] = {"sync", "Sync", "synchronisation loss", "at critical sections, locks, ordered and taskwait"},
    [OPENMP_OTHER] = {"other", "Other", "other", "waiting for a processor, or not known"},
};

#define USUAL_THRESHOLD 0.5

static const char no_team[] = "no OpenMP team was seen: this view needs 'tacho record', without --calls, on a program "
                              "that uses libgomp or libomp";

static double share_of(int64_t time, int64_t total) {
    return total ? (double)time / (double)total : 0;
}

static char *region_name(const struct profile *profile, function_id region) {
    return must_strdup(region ? function_name(profile, region) : "(serial code)");
}

static char *region_place(const struct profile *profile, function_id region) {
    const struct function *function = &profile->functions.items[region];
    return function->file ? short_place(profile, function->file, function->line, 0, 0) : NULL;
}

static char *describe_gain(double loss) {
    CLEANUP_FREE char *factor = loss < 0.995 ? must_asprintf("up to %.2f", 1 / (1 - loss)) : must_strdup("over 200");
    return must_asprintf(" Without it the run could be %s times as fast.", factor);
}

static char *describe_loss(const struct report *report, const struct openmp_splits *splits) {
    const struct profile *profile = report->profile;
    enum openmp_time kind = openmp_largest_loss(&splits->whole);
    double work = share_of(splits->whole.times[OPENMP_WORK], splits->whole.total);
    double loss = share_of(splits->whole.times[kind], splits->whole.total);
    if (splits->largest_team == 1)
        return must_strdup("the regions ran on one thread; OMP_NUM_THREADS sets how many there are.");
    if (loss < 0.01)
        return must_asprintf("%.0f%% of thread time is work, and no loss reaches 1%%.", 100 * work);
    /* A thread that idles then frees a processor for another, so no loss promises a gain. */
    if (splits->is_crowded)
        return must_asprintf("%.0f%% of thread time is work, and %.0f%% is waiting for a processor: there were more "
                             "threads than free processors.",
                             100 * work, 100 * share_of(splits->queued, splits->whole.total));
    const struct openmp_split *worst = splits->regions.items;
    array_for_each (region, &splits->regions)
        worst = region->times[kind] > worst->times[kind] ? region : worst;
    CLEANUP_FREE char *place = worst->id ? region_place(profile, worst->id) ?: region_name(profile, worst->id) : NULL;
    /* The loss of a part of a run, or of workers without their master, says little about the whole. */
    CLEANUP_FREE char *gain = report->filters || !splits->largest_team ? NULL : describe_gain(loss);
    return must_asprintf("%.0f%% of thread time is work. The largest loss is %s (%.0f%%)%s%s.%s", 100 * work,
                         kinds[kind].name, 100 * loss, place ? ", most of all in the region at " : "", place ?: "",
                         gain ?: "");
}

char *describe_openmp_loss(const struct report *report) {
    CLEANUP_OPENMP_SPLITS struct openmp_splits splits;
    openmp_splits_init(&splits, report->profile, &report->sampling);
    return splits.whole.total && splits.regions.count ? describe_loss(report, &splits) : NULL;
}

static void analyse(struct openmp_splits *splits, struct report *report) {
    openmp_splits_init(splits, report->profile, &report->sampling);
    openmp_split_functions(splits, report->profile, &report->sampling);
    if (!splits->whole.total)
        array_push(&report->warnings, must_strdup(no_team));
    else if (report->by_function && splits->largest_team != 1)
        array_push(&report->warnings,
                   must_strdup("insufficient parallelism is in doubt: idle workers are in no function, "
                               "so --focus drops their time and --ignore keeps all of it"));
    if (splits->is_crowded)
        array_push(&report->warnings,
                   must_asprintf("threads waited for a processor for %.0f%% of their time, which counts as other, and "
                                 "makes their teammates wait too; use fewer threads, or a less busy machine",
                                 100 * share_of(splits->queued, splits->whole.total)));
}

static void print_whole(const struct openmp_split *whole, const struct terminal *terminal) {
    static const struct text_column columns[] = {
        {.title = "Thread time"},
        {.title = "Share"},
        {.title = "", .left_aligned = true, .only_on_terminal = true, .drop_order = 1},
        {.title = "Kind", .left_aligned = true},
        {.title = "", .left_aligned = true, .drop_order = 2, .style = STYLE_DIM},
    };
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    for (enum openmp_time kind = OPENMP_WORK; kind < OPENMP_TIMES; kind++)
        text_table_add(&table,
                       (struct text_row){.cells = {format_seconds(whole->times[kind]),
                                                   format_percent(whole->times[kind], whole->total),
                                                   format_bar(whole->times[kind], whole->total),
                                                   must_strdup(kinds[kind].name), must_strdup(kinds[kind].meaning)}});
    text_table_print(&table, terminal);
}

enum list { REGIONS, THREADS, SELF, INCLUSIVE };
enum { TOTAL_COLUMN, NAME_COLUMN = OPENMP_TIMES };

static struct text_row split_row(const struct report *report, const struct openmp_split *split, enum list list,
                                 int64_t total) {
    const struct profile *profile = report->profile;
    struct text_row row = {.cells = {format_seconds(split->total)}};
    for (enum openmp_time kind = OPENMP_WORK; kind < OPENMP_TIMES; kind++)
        row.cells[kind] = split->times[kind] ? format_percent(split->times[kind], total) : must_strdup(".");
    if (list == THREADS) {
        const struct thread *thread = &profile->threads.items[split->id];
        row.cells[NAME_COLUMN] = thread_name(profile, split->id);
        row.suffix = must_asprintf(" %" PRIu32 "%s", thread->tid, thread->team ? " (master)" : "");
    } else if (list == REGIONS) {
        CLEANUP_FREE char *place = region_place(profile, split->id);
        row.cells[NAME_COLUMN] = region_name(profile, split->id);
        bool says_place = !place || strstr(row.cells[NAME_COLUMN], place);
        row.suffix = says_place ? NULL : must_asprintf("  %s", place);
    } else {
        row.cells[NAME_COLUMN] = must_strdup(function_name(profile, split->id));
        row.suffix = must_strdup(label_qualifier(&report->labels, split->id));
    }
    return row;
}

static void print_list(const struct report *report, const struct openmp_splits *splits, const openmp_split_list *rows,
                       enum list list, const struct terminal *terminal) {
    static const char *const titles[] = {"Region", "Thread", "Function, self", "Function, inclusive"};
    static const char *const headings[] = {
        [REGIONS] = "By region, in percent of its own thread time:",
        [THREADS] = "By thread, in percent of its own time:",
        [SELF] = "By function, in percent of all thread time. Serial is the idleness that its serial code causes:"};
    struct text_column columns[NAME_COLUMN + 1] = {
        [TOTAL_COLUMN] = {.title = "Time"},
        [NAME_COLUMN] = {.title = titles[list], .left_aligned = true, .flexible = true}};
    for (enum openmp_time kind = OPENMP_WORK; kind < OPENMP_TIMES; kind++)
        columns[kind] = (struct text_column){.title = kinds[kind].title,
                                             .drop_order = splits->whole.times[kind] < splits->whole.total / 200};
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    struct row_count count = {0};
    double least = (double)splits->whole.total * report->threshold / 100;
    array_for_each (split, rows) {
        if (!split->total || (list >= SELF && !report_shows(report, split->id)))
            continue;
        if (list >= SELF && (double)split->total < least)
            count.below_threshold++;
        else if (count.above_threshold++ < report->limit)
            text_table_add(&table, split_row(report, split, list, list >= SELF ? splits->whole.total : split->total));
    }
    fputc('\n', terminal->stream);
    if (list != INCLUSIVE)
        terminal_line(terminal, STYLE_BOLD, "", "%s", headings[list]);
    text_table_print(&table, terminal);
    print_footer(report, count, "row", terminal);
}

void print_openmp_text(struct report *report, const struct terminal *terminal) {
    CLEANUP_OPENMP_SPLITS struct openmp_splits splits;
    analyse(&splits, report);
    print_run_facts(report, terminal);
    report->threshold = report->threshold < 0 ? USUAL_THRESHOLD : report->threshold;
    if (!splits.whole.total)
        return;
    CLEANUP_FREE char *loss = describe_loss(report, &splits);
    terminal_line(terminal, STYLE_BOLD, "OpenMP: ", "%s", loss);
    fputc('\n', terminal->stream);
    print_whole(&splits.whole, terminal);
    print_list(report, &splits, &splits.regions, REGIONS, terminal);
    print_list(report, &splits, &splits.threads, THREADS, terminal);
    openmp_sort_by_loss(&splits.self);
    print_list(report, &splits, &splits.self, SELF, terminal);
    print_list(report, &splits, &splits.inclusive, INCLUSIVE, terminal);
}

/* Adds the time, and each kind's fraction of it. */
static json_t *with_split(json_t *object, const struct openmp_split *split) {
    set_value(object, "time", json_integer(split->total));
    for (enum openmp_time kind = OPENMP_WORK; kind < OPENMP_TIMES; kind++)
        set_value(object, kinds[kind].key, json_real(share_of(split->times[kind], split->total)));
    return object;
}

static json_t *threads_value(const struct profile *profile, const struct openmp_splits *splits) {
    json_t *array = json_array();
    array_for_each (split, &splits->threads) {
        const struct thread *thread = &profile->threads.items[split->id];
        append_value(array,
                     with_split(OBJECT_VALUE({"pid", positive_or_null(profile->processes.items[thread->process].pid)},
                                             {"tid", positive_or_null(thread->tid)},
                                             {"name", string_or_null(profile, thread->name)},
                                             {"team", positive_or_null(thread->team)}),
                                split));
    }
    return array;
}

static json_t *functions_value(const struct report *report, const struct openmp_splits *splits) {
    json_t *array = json_array();
    array_for_each (split, &splits->inclusive)
        if (report_shows(report, split->id))
            append_value(array, OBJECT_VALUE({"name", text_value(function_name(report->profile, split->id))},
                                             {"id", json_integer(split->id)},
                                             {"self", with_split(json_object(),
                                                                 &splits->self.items[split - splits->inclusive.items])},
                                             {"inclusive", with_split(json_object(), split)}));
    return array;
}

static json_t *region_value(const struct profile *profile, const char *name, const struct openmp_split *split) {
    const struct function *function = &profile->functions.items[split->id];
    return with_split(OBJECT_VALUE({"region", text_value(name)}, {"file", string_or_null(profile, function->file)},
                                   {"line", positive_or_null(function->line)}, {"id", positive_or_null(split->id)}),
                      split);
}

void print_openmp_json(struct report *report, FILE *stream) {
    const struct profile *profile = report->profile;
    CLEANUP_OPENMP_SPLITS struct openmp_splits splits;
    analyse(&splits, report);
    struct document document = document_open(report, stream);
    document_member(&document, "largest_loss",
                    splits.whole.total ? text_value(kinds[openmp_largest_loss(&splits.whole)].key) : json_null());
    document_member(&document, "threads", threads_value(profile, &splits));
    document_member(&document, "functions", functions_value(report, &splits));
    if (splits.whole.total)
        document_row(&document, region_value(profile, "all", &splits.whole));
    array_for_each (split, &splits.regions)
        document_row(&document, region_value(profile, split->id ? function_name(profile, split->id) : "serial", split));
    document_close(&document);
}
