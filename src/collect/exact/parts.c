#include "collect/exact/parts.h"

#include <string.h>

#include "profile/builder.h"

static const struct facts {
    enum table_kind kind;
    size_t part_offset;
} fact_tables[] = {
    {TABLE_SELVES, offsetof(struct self_cost, part)},
    {TABLE_CALLS, offsetof(struct call, part)},
    {TABLE_JUMPS, offsetof(struct jump, part)},
    {TABLE_TOTALS, offsetof(struct function_total, part)},
};

static part_id *part_of(struct profile *profile, const struct facts *facts, size_t row) {
    return (part_id *)((char *)table_row(&profile_tables[facts->kind], profile, row) + facts->part_offset);
}

struct part *parts_reach(struct profile *profile, run_id run, part_id part) {
    while (profile->parts.count <= part)
        profile_add_part(profile, (struct part){.run = run, .number = (uint32_t)profile->parts.count});
    return &profile->parts.items[part];
}

void parts_close_open(struct profile *profile, part_id part) {
    for (const struct facts *facts = fact_tables; facts < fact_tables + LENGTH_OF(fact_tables); facts++)
        for (size_t row = 0; row < table_rows(&profile_tables[facts->kind], profile)->count; row++)
            if (!*part_of(profile, facts, row))
                *part_of(profile, facts, row) = part;
}

void parts_discard_open(struct profile *profile) {
    for (const struct facts *facts = fact_tables; facts < fact_tables + LENGTH_OF(fact_tables); facts++) {
        const struct table *table = &profile_tables[facts->kind];
        struct cost_columns *costs = table_costs(table, profile);
        size_t kept = 0;
        for (size_t row = 0; row < table_rows(table, profile)->count; row++) {
            if (!*part_of(profile, facts, row))
                continue;
            memmove(table_row(table, profile, kept), table_row(table, profile, row), table->row_size);
            for (event_id event = 0; costs && event < profile->events.count; event++)
                costs->by_event[event].items[kept] = costs->by_event[event].items[row];
            kept++;
        }
        table_rows(table, profile)->count = kept;
        for (event_id event = 0; costs && event < profile->events.count; event++)
            costs->by_event[event].count = kept;
    }
}
