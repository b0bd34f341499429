/* The columns of further events, beside those of the one that orders a view. */
#include "base/memory.h"
#include "base/text.h"
#include "present/numbers.h"
#include "present/views.h"

void add_event_columns(struct text_table *table, const struct report *report, size_t place, enum event_columns kind) {
    const struct profile *profile = report->profile;
    table->extra_place = place;
    array_for_each (event, &report->beside) {
        const char *name = profile_text(profile, profile->events.items[*event].name);
        if (report->only_shares_beside) {
            array_push(&table->extra_columns, (struct text_column){.title = text_printable(name), .drop_order = 8});
            continue;
        }
        CLEANUP_FREE char *title = must_asprintf("%s %s", kind == INCLUSIVE_COLUMNS ? "Inclusive" : "Self", name);
        array_push(&table->extra_columns, (struct text_column){.title = text_printable(title)});
        array_push(
            &table->extra_columns,
            (struct text_column){.title = must_strdup(kind == INCLUSIVE_COLUMNS ? "Incl." : "Self"), .drop_order = 10});
        if (kind == SELF_AND_INCLUSIVE_COLUMNS)
            array_push(&table->extra_columns, (struct text_column){.title = must_strdup("Incl."), .drop_order = 9});
    }
}

char **event_cells(const struct report *report, const int64_t *costs, const int64_t *inclusive) {
    if (!report->beside.count)
        return NULL;
    char **cells = must_calloc(3 * report->beside.count, sizeof *cells);
    char **cell = cells;
    array_for_each (event, &report->beside) {
        if (!report->only_shares_beside)
            *cell++ = format_cost(report->profile, *event, costs[*event]);
        *cell++ = format_percent(costs[*event], report->flat.wholes[*event]);
        if (inclusive && !report->only_shares_beside)
            *cell++ = format_percent(inclusive[*event], report->flat.wholes[*event]);
    }
    return cells;
}
