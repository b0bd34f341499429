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
    const char *name = function_name(profile, site->function);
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

void print_waits_table(const struct report *report, const struct waits *waits, size_t limit,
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
        if (table.rows.count < limit)
            text_table_add(&table, wait_text_row(report, waits, wait));
    text_table_print(&table, terminal);
}

void print_usage_text(struct report *report, const struct terminal *terminal) {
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
    if (!waits.rows.count)
        return;
    fputc('\n', terminal->stream);
    print_waits_table(report, &waits, report->limit, terminal);
    print_left_out(terminal, waits.rows.count, report->limit, "wait");
}

static json_t *wait_value(const struct profile *profile, const struct wait_row *wait) {
    const struct location *site = &profile->locations.items[wait->site];
    return OBJECT_VALUE({"name", text_value(function_name(profile, site->function))},
                        {"callee", wait->callee ? text_value(function_name(profile, wait->callee)) : json_null()},
                        {"file", string_or_null(profile, site->file)}, {"line", positive_or_null(site->line)},
                        {"kind", text_value(wait_kind_name(wait->state))}, {"time", json_integer(wait->time)},
                        {"longest", json_integer(wait->longest)}, {"threads", json_integer(wait->threads)},
                        {"idle", json_boolean(wait->idle)});
}

void print_usage_json(struct report *report, FILE *stream) {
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
