/* The ranks view: how each function's cost, and that of each MPI call, is spread over the ranks. */
#include "analyse/ranks.h"
#include "base/memory.h"
#include "present/json.h"
#include "present/numbers.h"
#include "present/views.h"

static void analyse(struct ranks *ranks, struct report *report) {
    ranks_init(ranks, report->profile, report->event);
    /* Several ranks were reviewed when they were read. */
    if (ranks->job.ranks.count == 1 && !report->filters)
        array_for_each (warning, &ranks->job.warnings)
            array_push(&report->warnings, TAKE(*warning));
    if (!ranks->job.ranks.count && report->profile->processes.count > 1)
        array_push(
            &report->warnings,
            must_strdup("no process has a rank: run 'mpirun -n N tacho record COMMAND', and name all its files"));
}

static struct text_row spread_row(const struct report *report, const struct ranks *ranks, const struct spread *spread,
                                  const char *name) {
    const struct profile *profile = report->profile;
    int64_t count = (int64_t)ranks->job.ranks.count;
    return (struct text_row){
        .cells = {format_cost(profile, report->event, spread->least),
                  format_cost(profile, report->event, (spread->sum + count / 2) / count),
                  format_cost(profile, report->event, spread->most),
                  spread->sum > 0 ? must_asprintf("%.2f", (double)spread->most * (double)count / (double)spread->sum)
                                  : NULL,
                  must_asprintf("%u", spread->slowest_rank), must_strdup(name)}};
}

static void print_spreads(const struct report *report, const struct ranks *ranks, bool is_of_mpi,
                          const struct terminal *terminal) {
    CLEANUP_FREE char *title = cost_title(report, "Min");
    const struct text_column columns[] = {
        {.title = title},
        {.title = "Mean"},
        {.title = "Max"},
        {.title = "Max/mean", .drop_order = 1},
        {.title = "Slowest rank"},
        {.title = is_of_mpi ? "MPI call, inclusive" : "Function, self", .left_aligned = true, .flexible = true},
    };
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    struct row_count count = {0};
    array_for_each (spread, is_of_mpi ? &ranks->mpi_calls : &ranks->functions) {
        if ((!is_of_mpi && !report_shows(report, spread->id)) || !admit_row(report, &count, spread->sum))
            continue;
        struct text_row row = spread_row(report, ranks, spread,
                                         is_of_mpi ? interner_text(&ranks->mpi.names, spread->id)
                                                   : function_name(report->profile, spread->id));
        row.suffix = is_of_mpi ? NULL : must_strdup(label_qualifier(&report->labels, spread->id));
        text_table_add(&table, row);
    }
    text_table_print(&table, terminal);
    print_footer(report, count, "row", terminal);
}

void print_ranks_text(struct report *report, const struct terminal *terminal) {
    CLEANUP(ranks_deinit) struct ranks ranks;
    analyse(&ranks, report);
    if (!print_header(report, terminal) || !ranks.job.ranks.count)
        return;
    print_spreads(report, &ranks, false, terminal);
    if (ranks.mpi_calls.count) {
        fputc('\n', terminal->stream);
        print_spreads(report, &ranks, true, terminal);
    }
}

static json_t *spread_value(const struct report *report, const struct ranks *ranks, const struct spread *spread,
                            const char *name, json_t *id) {
    double scale = report->profile->events.items[report->event].scale;
    return OBJECT_VALUE({"name", text_value(name)}, {"id", id},
                        {"min", scale == 1 ? json_integer(spread->least) : json_real((double)spread->least / scale)},
                        {"mean", json_real((double)spread->sum / (double)ranks->job.ranks.count / scale)},
                        {"max", scale == 1 ? json_integer(spread->most) : json_real((double)spread->most / scale)},
                        {"max_rank", json_integer(spread->slowest_rank)});
}

void print_ranks_json(struct report *report, FILE *stream) {
    CLEANUP(ranks_deinit) struct ranks ranks;
    analyse(&ranks, report);
    struct document document = document_open(report, stream);
    document_member(&document, "rank_count", json_integer((json_int_t)ranks.job.ranks.count));
    json_t *calls = json_array();
    array_for_each (spread, &ranks.mpi_calls)
        append_value(calls, spread_value(report, &ranks, spread, interner_text(&ranks.mpi.names, spread->id), NULL));
    document_member(&document, "mpi_calls", calls);
    array_for_each (spread, &ranks.functions)
        if (report_shows(report, spread->id))
            document_row(&document, spread_value(report, &ranks, spread, function_name(report->profile, spread->id),
                                                 json_integer(spread->id)));
    document_close(&document);
}
