/* Writing the call graph for Graphviz: a box for each costly function, and an arrow for the calls between two. */
#include <inttypes.h>
#include <math.h>

#include "analyse/sites.h"
#include "base/memory.h"
#include "base/text.h"
#include "formats/write.h"
#include "present/numbers.h"

enum {
    LABEL_WIDTH = 48,
    TITLE_WIDTH = 120,
    TOOLTIP_WIDTH = 500,
    /* An arrow is drawn down to this part of the threshold for boxes. */
    ARROW_THRESHOLD_DIVISOR = 5,
};

struct arrow {
    function_id caller;
    function_id callee;
    int64_t calls;
    int64_t cost;
};

struct writer {
    struct export_job *job;
    FILE *stream;
    event_id event;
    int64_t total;
    struct export_names names;
    ARRAY(bool) drawn; /* by function */
    ARRAY(struct arrow) arrows;
};

static void writer_deinit(struct writer *writer) {
    export_names_deinit(&writer->names);
    array_deinit(&writer->drawn);
    array_deinit(&writer->arrows);
}

/* For the inside of a quoted string, where dot also reads backslash sequences and HTML entities. */
static void write_text(const struct writer *writer, const char *bytes, size_t width) {
    CLEANUP_FREE char *printable = text_printable(bytes);
    CLEANUP_FREE char *text = text_shorten(printable, width);
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\\')
            fputc('\\', writer->stream);
        fputc(*at, writer->stream);
        if (*at == '&')
            fputs("amp;", writer->stream);
    }
}

/* From 0 to 1. */
static double share_of(const struct writer *writer, int64_t cost) {
    return writer->total ? fmin(1, fabs((double)cost_or_zero(cost) / (double)writer->total)) : 0;
}

static void choose_boxes(struct writer *writer) {
    size_t left_out = 0;
    int64_t their_cost = 0;
    array_for_each (row, &writer->names.flat.rows) {
        bool drawn = 100 * share_of(writer, row->inclusive[writer->event]) >= writer->job->threshold;
        writer->drawn.items[row->function] = drawn;
        left_out += !drawn;
        their_cost += drawn ? 0 : cost_or_zero(row->self[writer->event]);
    }
    CLEANUP_FREE char *percent = format_percent(their_cost, writer->total ?: 1);
    if (left_out)
        export_note(writer->job, "left out: %zu function%s under %g%%, with %s of the self cost (see --threshold)",
                    left_out, plural(left_out), writer->job->threshold, percent);
}

static void sum_arrows(struct writer *writer) {
    CLEANUP_SITES struct sites sites;
    sites_init(&sites, writer->job->profile, CALLS_BY_LINE);
    CLEANUP_MAP struct map by_ends = {0};
    array_for_each (site, &sites.rows) {
        if (!writer->drawn.items[site->function] || !writer->drawn.items[site->callee])
            continue;
        uint32_t index = map_get_or_set(&by_ends, map_pair_key(site->function, site->callee), writer->arrows.count);
        if (index == writer->arrows.count)
            array_push(&writer->arrows, (struct arrow){site->function, site->callee, ABSENT, 0});
        struct arrow *arrow = &writer->arrows.items[index];
        arrow->calls = cost_add(arrow->calls, site->calls);
        arrow->cost += cost_or_zero(site->costs[writer->event]);
    }
}

/* Recursive calls have no cost of their own, but the shape of the graph needs them. */
static void choose_arrows(struct writer *writer) {
    double threshold = writer->job->threshold / ARROW_THRESHOLD_DIVISOR;
    size_t kept = 0;
    array_for_each (arrow, &writer->arrows)
        if (!arrow->cost || 100 * share_of(writer, arrow->cost) >= threshold)
            writer->arrows.items[kept++] = *arrow;
    size_t left_out = writer->arrows.count - kept;
    if (left_out)
        export_note(writer->job, "left out: %zu arrow%s under %g%%", left_out, plural(left_out), threshold);
    writer->arrows.count = kept;
}

static void write_calls(const struct writer *writer, const char *before, int64_t calls) {
    CLEANUP_FREE char *count = format_count(calls);
    if (calls > 0)
        fprintf(writer->stream, "%s%s call%s", before, count, plural(calls));
}

/* The more self cost, the deeper the orange. */
static void write_box(const struct writer *writer, const struct flat_row *row) {
    CLEANUP_FREE char *name = export_name(&writer->names, row->function);
    CLEANUP_FREE char *inclusive = format_percent(row->inclusive[writer->event], writer->total);
    CLEANUP_FREE char *self = format_percent(row->self[writer->event], writer->total);
    fprintf(writer->stream, "  f%" PRIu32 " [label=\"", row->function);
    write_text(writer, name, LABEL_WIDTH);
    fprintf(writer->stream, "\\n%s (self %s)", inclusive, self);
    write_calls(writer, "\\n", row->calls);
    fputs("\", tooltip=\"", writer->stream);
    write_text(writer, name, TOOLTIP_WIDTH);
    fprintf(writer->stream, "\", fillcolor=\"0.07 %.2f 1\"];\n",
            0.8 * sqrt(share_of(writer, row->self[writer->event])));
}

static void write_arrow(const struct writer *writer, const struct arrow *arrow) {
    CLEANUP_FREE char *percent = format_percent(arrow->cost, writer->total);
    fprintf(writer->stream, "  f%" PRIu32 " -> f%" PRIu32 " [label=\" %s", arrow->caller, arrow->callee,
            arrow->cost ? percent : "");
    write_calls(writer, arrow->cost ? "\\n " : "", arrow->calls);
    fprintf(writer->stream, "\", penwidth=%.1f%s];\n", 1 + 4 * share_of(writer, arrow->cost),
            arrow->cost ? "" : ", style=dashed");
}

static void write_title_line(const struct writer *writer, const char *text) {
    write_text(writer, text, TITLE_WIDTH);
    fputs("\\l\"\n    + \"", writer->stream);
}

static void write_title(const struct writer *writer) {
    const struct profile *profile = writer->job->profile;
    fputs("  label=\"", writer->stream);
    if (profile->runs.count > 1 && profile->runs.items[1].command)
        write_title_line(writer, profile_text(profile, profile->runs.items[1].command));
    CLEANUP_FREE char *cost = format_cost(profile, writer->event, writer->total);
    CLEANUP_FREE char *total =
        must_asprintf("100%% is %s %s", cost, profile_text(profile, profile->events.items[writer->event].name));
    write_title_line(writer, total);
    array_for_each (warning, &profile->warnings)
        write_title_line(writer, profile_text(profile, warning->text));
    array_for_each (note, &writer->job->notes)
        write_title_line(writer, *note);
    fputs("\";\n", writer->stream);
}

struct error *dot_write(struct export_job *job) {
    CLEANUP(writer_deinit) struct writer writer = {.job = job, .stream = job->stream, .event = job->events.items[0]};
    export_names_init(&writer.names, job->profile);
    flat_sort(&writer.names.flat, writer.event, BY_INCLUSIVE);
    writer.total = writer.names.flat.totals[writer.event];
    array_resize(&writer.drawn, job->profile->functions.count);
    choose_boxes(&writer);
    sum_arrows(&writer);
    choose_arrows(&writer);

    fputs("digraph profile {\n"
          "  graph [fontname=Helvetica, fontsize=12, labelloc=t, labeljust=l, ranksep=0.3];\n"
          "  node [fontname=Helvetica, fontsize=12, shape=box, style=\"rounded,filled\", color=gray40];\n"
          "  edge [fontname=Helvetica, fontsize=10, color=gray40];\n",
          writer.stream);
    write_title(&writer);
    export_note_dropped(job, KEEPS_CALL_COUNTS);
    array_for_each (row, &writer.names.flat.rows)
        if (writer.drawn.items[row->function])
            write_box(&writer, row);
    array_for_each (arrow, &writer.arrows)
        write_arrow(&writer, arrow);
    fputs("}\n", writer.stream);
    return NULL;
}
