/* The usage view: the resources that the runs used, and how and where their threads waited. */
#include <string.h>

#include "base/memory.h"
#include "present/json.h"
#include "present/numbers.h"
#include "present/table.h"
#include "present/views.h"

struct figure {
    char *name;
    const char *unit;
    int64_t value;
};

struct figures {
    ARRAY(struct figure) rows;
};

static void figures_deinit(struct figures *figures) {
    array_for_each (figure, &figures->rows)
        free(figure->name);
    array_deinit(&figures->rows);
}

/* Over several runs, a peak is the highest and anything else is the sum. */
static void combine(struct figure *figure, int64_t value) {
    if (strncmp(figure->name, "peak ", strlen("peak ")) == 0)
        figure->value = value > figure->value ? value : figure->value;
    else if (figure->value == ABSENT || value == ABSENT || __builtin_add_overflow(figure->value, value, &figure->value))
        figure->value = ABSENT;
}

static int compare_values(const void *left, const void *right) {
    return COMPARE(((const struct figure *)right)->value, ((const struct figure *)left)->value)
               ?: strcmp(((const struct figure *)left)->name, ((const struct figure *)right)->name);
}

/* Neighbours of one family, such as "system call: read" and "system call: write", go highest first. */
static void sort_families(struct figures *figures) {
    struct figure *rows = figures->rows.items;
    for (size_t first = 0; first < figures->rows.count;) {
        size_t prefix = strcspn(rows[first].name, ":") + 1;
        size_t end = first + 1;
        while (end < figures->rows.count && strncmp(rows[end].name, rows[first].name, prefix) == 0)
            end++;
        qsort(rows + first, end - first, sizeof *rows, compare_values);
        first = end;
    }
}

static void figures_init(struct figures *figures, const struct report *report, const struct waits *waits) {
    const struct profile *profile = report->profile;
    *figures = (struct figures){0};
    CLEANUP_MAP struct map rows = {0};
    array_for_each (usage, &profile->usages) {
        uint32_t row = map_get_or_set(&rows, map_pair_key(usage->name, usage->unit), figures->rows.count);
        if (row < figures->rows.count)
            combine(&figures->rows.items[row], usage->value);
        else
            array_push(&figures->rows, (struct figure){must_strdup(profile_text(profile, usage->name)),
                                                       profile_text(profile, usage->unit), usage->value});
    }
    for (uint32_t state = STATE_RUN_QUEUE; report->sampling.recorded && state <= STATE_OTHER_WAIT; state++)
        array_push(&figures->rows, (struct figure){must_asprintf("waiting: %s", wait_kind_name(state)), "nanoseconds",
                                                   waits->by_state[state]});
    sort_families(figures);
}

static char *format_figure(const struct figure *figure) {
    if (strcmp(figure->unit, "nanoseconds") == 0)
        return format_seconds(figure->value);
    return strcmp(figure->unit, "bytes") == 0 ? format_bytes(figure->value) : format_count(figure->value);
}

static struct text_row wait_text_row(const struct report *report, const struct waits *waits,
                                     const struct wait_row *wait) {
    const struct profile *profile = report->profile;
    const struct location *site = &profile->locations.items[wait->site];
    const char *name =
        wait->state == STATE_RUN_QUEUE ? "(ready, but no CPU was free)" : function_name(profile, site->function);
    return (struct text_row){
        .cells =
            {
                format_seconds(wait->longest),
                format_percent(wait->longest, waits->elapsed),
                wait->threads > 1 ? format_count(wait->threads) : NULL,
                must_asprintf("%s%s", wait_kind_name(wait->state), wait->idle ? ", idle thread" : ""),
                wait->callee ? must_asprintf("%s > %s", name, function_name(profile, wait->callee)) : must_strdup(name),
                short_place(profile, site->file, site->line, profile->functions.items[site->function].object, 0),
            },
        .style = wait->idle ? STYLE_DIM : STYLE_PLAIN,
    };
}

void print_waits_table(const struct report *report, const struct waits *waits, size_t limit, int64_t least,
                       const struct terminal *terminal) {
    const struct text_column columns[] = {
        {.title = "Waited"},
        {.title = "Of run", .drop_order = 2},
        {.title = "Threads", .drop_order = 1},
        {.title = "Kind", .left_aligned = true},
        {.title = "Function > What it called", .left_aligned = true, .flexible = true},
        {.title = "Where", .left_aligned = true, .drop_order = 3, .style = STYLE_DIM},
    };
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    array_for_each (wait, &waits->rows)
        if (table.rows.count < limit && wait->longest >= least)
            text_table_add(&table, wait_text_row(report, waits, wait));
    text_table_print(&table, terminal);
}

static void doubt_filters(struct report *report) {
    if (report->filters && report->profile->usages.count)
        array_push(&report->warnings, must_strdup("filters narrow the waits, but the other figures are of whole runs"));
}

void print_usage_text(struct report *report, const struct terminal *terminal) {
    doubt_filters(report);
    print_run_facts(report, terminal);
    CLEANUP_WAITS struct waits waits;
    waits_init(&waits, report->profile, &report->sampling, report->chosen.items);
    CLEANUP(figures_deinit) struct figures figures;
    figures_init(&figures, report, &waits);
    if (!figures.rows.count) {
        fputs("The profile holds no figures of usage.\n", terminal->stream);
        return;
    }
    const struct text_column columns[] = {{.title = "Value"},
                                          {.title = "Resource", .left_aligned = true, .flexible = true}};
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    array_for_each (figure, &figures.rows)
        text_table_add(&table, (struct text_row){.cells = {format_figure(figure), must_strdup(figure->name)}});
    text_table_print(&table, terminal);
    bool was_counted = false;
    array_for_each (run, &report->profile->runs)
        was_counted |= strcmp(profile_text(report->profile, run->collector), "count") == 0;
    if (was_counted)
        fputs("\nUnder tacho count, times, memory, faults and I/O include the engine's own.\n", terminal->stream);
    if (!waits.rows.count)
        return;
    fputc('\n', terminal->stream);
    int64_t least = (int64_t)(report->threshold / 100 * (double)waits.elapsed);
    print_waits_table(report, &waits, report->limit, least, terminal);
    struct row_count count = {0};
    array_for_each (wait, &waits.rows)
        ++*(wait->longest >= least ? &count.above_threshold : &count.below_threshold);
    print_footer(report, count, "wait", terminal);
}

static json_t *wait_value(const struct profile *profile, const struct wait_row *wait) {
    const struct location *site = &profile->locations.items[wait->site];
    return OBJECT_VALUE({"name", wait->site ? text_value(function_name(profile, site->function)) : json_null()},
                        {"callee", wait->callee ? text_value(function_name(profile, wait->callee)) : json_null()},
                        {"file", string_or_null(profile, site->file)}, {"line", positive_or_null(site->line)},
                        {"kind", text_value(wait_kind_name(wait->state))}, {"time", json_integer(wait->time)},
                        {"longest", json_integer(wait->longest)}, {"threads", json_integer(wait->threads)},
                        {"idle", json_boolean(wait->idle)});
}

void print_usage_json(struct report *report, FILE *stream) {
    doubt_filters(report);
    CLEANUP_WAITS struct waits waits;
    waits_init(&waits, report->profile, &report->sampling, report->chosen.items);
    CLEANUP(figures_deinit) struct figures figures;
    figures_init(&figures, report, &waits);
    json_t *sites = json_array();
    array_for_each (wait, &waits.rows)
        append_value(sites, wait_value(report->profile, wait));
    struct document document = document_open(report, stream);
    document_member(&document, "waits", sites);
    array_for_each (figure, &figures.rows)
        document_row(&document,
                     OBJECT_VALUE({"name", text_value(figure->name)}, {"value", count_or_null(figure->value)},
                                  {"unit", text_value(figure->unit)}));
    document_close(&document);
}
