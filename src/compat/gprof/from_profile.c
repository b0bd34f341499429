/* Any other profile as gprof's table. Its arcs have the costs that were measured. */
#include <string.h>

#include "analyse/flat.h"
#include "analyse/stacks.h"
#include "annotate/binaries.h"
#include "base/memory.h"
#include "compat/gprof/table.h"

/* The columns have room for four digits before the point. */
enum { MOST_UNITS = 10000, PREFIX_STEP = 1000 };

struct reading {
    struct gprof_table *table;
    const struct profile *profile;
    event_id event;
    double sample;        /* the stored cost of one sample */
    struct interner keys; /* by symbol */
};

struct key {
    function_id function;
    string_id file;
    uint32_t line;
};

static uint32_t add_symbol(struct reading *reading, struct key key, uint64_t address) {
    struct gprof_table *table = reading->table;
    uint32_t index = interner_add(&reading->keys, &key, sizeof key);
    if (index < table->symbols.count) {
        struct symbol *known = &table->symbols.items[index];
        if (known->is_line && address < known->address)
            known->address = address;
        return index;
    }
    const struct profile *profile = reading->profile;
    const struct function *function = &profile->functions.items[key.function];
    const char *name = function->name ? profile_text(profile, function->name) : "[unknown]";
    struct symbol symbol = {
        .address = address, .object = function->object, .is_function = !key.line, .is_line = key.line};
    symbol.name = gprof_keep(table, function->symbol ? profile_text(profile, function->symbol) : name);
    name = table->options->mangled ? symbol.name : name;
    CLEANUP_FREE char *in_context = must_asprintf("%s [%s]", name, profile_text(profile, function->context));
    symbol.shown = gprof_keep_printable(table, function->context ? in_context : name);
    gprof_place(table, &symbol, profile_text(profile, key.file ?: function->file), key.line ?: function->line);
    return array_push(&table->symbols, symbol);
}

static uint32_t function_symbol(struct reading *reading, location_id location) {
    function_id function = reading->profile->locations.items[location].function;
    return add_symbol(reading, (struct key){.function = function}, reading->profile->functions.items[function].address);
}

static uint32_t place_symbol(struct reading *reading, location_id id) {
    const struct location *location = &reading->profile->locations.items[id];
    uint32_t function = function_symbol(reading, id);
    if (!reading->table->options->by_line || !location->file || !location->line)
        return function;
    return add_symbol(reading, (struct key){location->function, location->file, location->line}, location->address);
}

static double samples_at(const struct reading *reading, const struct cost_columns *costs, size_t row) {
    return (double)cost_or_zero(cost_at(costs, reading->event, row)) / reading->sample;
}

static void add_self(struct reading *reading, location_id location, double samples) {
    uint32_t symbol = place_symbol(reading, location);
    reading->table->symbols.items[symbol].self += samples;
}

static void add_arc(struct reading *reading, location_id site, location_id target, int64_t count, double self,
                    double all) {
    struct arc arc = {.count = count, .self = self, .children = all > self ? all - self : 0};
    arc.caller = place_symbol(reading, site);
    arc.callee = function_symbol(reading, target);
    gprof_add_arc(reading->table, arc);
}

static void add_stacks(struct reading *reading) {
    const struct profile *profile = reading->profile;
    CLEANUP_NODE_COSTS struct node_costs costs;
    node_costs_init(&costs, profile);
    /* A recursive function's deeper frames are part of the call that opened its outermost one. */
    CLEANUP_FREE double *selves = must_calloc(profile->nodes.count, sizeof *selves);
    for (node_id id = profile->nodes.count; --id;) {
        const struct stack_node *node = &profile->nodes.items[id];
        selves[id] += samples_at(reading, &costs.self, id);
        if (node->parent && node_function(profile, node->parent) == node_function(profile, id))
            selves[node->parent] += selves[id];
    }
    for (node_id id = 0; id < profile->nodes.count; id++) {
        const struct stack_node *node = &profile->nodes.items[id];
        if (cost_at(&costs.inclusive, reading->event, id) == ABSENT)
            continue;
        add_self(reading, node->location, samples_at(reading, &costs.self, id));
        double all = samples_at(reading, &costs.inclusive, id);
        if (node->parent)
            add_arc(reading, profile->nodes.items[node->parent].location, node->location, 0, all ? selves[id] : 0, all);
    }
}

/* A row of calls does not say how much of its cost was the callee's own, so that is in the callee's proportion. */
static void add_graph(struct reading *reading, const struct flat *flat) {
    const struct profile *profile = reading->profile;
    CLEANUP_FREE double *self_parts = must_calloc(profile->functions.count, sizeof *self_parts);
    array_for_each (row, &flat->rows)
        if (row->inclusive[reading->event] > 0)
            self_parts[row->function] =
                (double)cost_or_zero(row->self[reading->event]) / (double)row->inclusive[reading->event];
    for (size_t row = 0; row < profile->selves.count; row++)
        add_self(reading, profile->selves.items[row].location, samples_at(reading, &profile->self_costs, row));
    for (size_t row = 0; row < profile->calls.count; row++) {
        const struct call *call = &profile->calls.items[row];
        double all = samples_at(reading, &profile->call_costs, row);
        add_arc(reading, call->site, call->target, cost_or_zero(call->count),
                all * self_parts[profile->locations.items[call->target].function], all);
    }
}

/* The profile has only the functions that ran. */
static void add_unused_functions(struct reading *reading, object_id object, struct found_binary *found) {
    struct gprof_table *table = reading->table;
    CLEANUP_MAP struct map used = {0};
    array_for_each (symbol, &table->symbols)
        if (symbol->object == object)
            map_set(&used, symbol->address, 0);
    array_for_each (code, &binary_functions(found->binary)->functions) {
        if (!code->symbol || code->is_plt || map_get(&used, code->entry) != MAP_MISSING)
            continue;
        function_id id = found_binary_locate(found, code->entry).function;
        const struct function *function = &found->names->functions.items[id];
        struct symbol symbol = {.address = code->entry, .object = object, .is_function = true};
        symbol.name = gprof_keep(table, profile_text(found->names, function->symbol));
        symbol.shown = gprof_keep_printable(
            table, table->options->mangled ? symbol.name : profile_text(found->names, function->name));
        gprof_place(table, &symbol, profile_text(found->names, function->file), function->line);
        array_push(&table->symbols, symbol);
    }
}

static void add_executable(struct reading *reading, struct binaries *binaries, object_id object) {
    if (object && !binaries->by_object.items[object] && binaries_get(binaries, object)->binary)
        add_unused_functions(reading, object, binaries_get(binaries, object));
}

/* Only a sampled process says which object is its executable. */
static void add_executables(struct reading *reading) {
    const struct profile *profile = reading->profile;
    CLEANUP_BINARIES struct binaries binaries;
    binaries_init(&binaries, profile, &reading->table->options->search);
    array_for_each (process, &profile->processes)
        add_executable(reading, &binaries, process->executable);
    array_for_each (function, &profile->functions)
        if (function->address && strcmp(profile_text(profile, function->symbol), "main") == 0)
            add_executable(reading, &binaries, function->object);
}

/* Time is in seconds. Any other event is in thousands, millions or whatever lets its total fit the columns. */
static void choose_unit(struct reading *reading, int64_t total) {
    struct gprof_table *table = reading->table;
    const struct profile *profile = reading->profile;
    const struct event *event = &profile->events.items[reading->event];
    reading->sample = event->scale;
    if (strcmp(profile_text(profile, event->unit), "nanoseconds") == 0) {
        int64_t interval = profile->runs.items[profile->runs.count - 1].interval;
        reading->sample *= interval > 0 ? (double)interval : 1;
        table->rate = 1e9 * event->scale / reading->sample;
        return;
    }
    static const char *const prefixes[] = {"", "K", "M", "G", "T", "P"};
    size_t prefix = 0;
    for (; (double)total / reading->sample / table->unit_size >= MOST_UNITS; prefix++)
        table->unit_size *= PREFIX_STEP;
    table->rate = table->unit_size;
    table->unit_symbol = gprof_keep_printable(table, profile_text(profile, event->name));
    CLEANUP_FREE char *unit = must_asprintf("%s%s", prefixes[prefix], table->unit_symbol);
    table->unit = gprof_keep(table, unit);
}

struct error *gprof_table_from_profile(struct gprof_table *table, const struct profile *profile) {
    if (!profile->events.count)
        return error_create("the profile has no events");
    struct reading reading = {.table = table, .profile = profile};
    if (!profile_find_event(profile, EVENT_NAME_CPU, &reading.event))
        reading.event = 0;
    CLEANUP_FLAT struct flat flat;
    flat_init(&flat, profile);
    table->is_measured = true;
    table->bytes_per_sample = 1;
    choose_unit(&reading, cost_or_zero(flat.wholes[reading.event]));
    add_stacks(&reading);
    add_graph(&reading, &flat);
    interner_deinit(&reading.keys);
    add_executables(&reading);

    CLEANUP_FREE bool *taken = gprof_select_alone(table, &table->options->flat);
    for (size_t i = 0; i < table->symbols.count; i++) {
        if (!taken[i])
            table->symbols.items[i].self = 0;
        table->total += table->symbols.items[i].self;
    }
    array_for_each (warning, &profile->warnings)
        array_push(&table->notes, must_strdup(profile_text(profile, warning->text)));
    if (!profile->calls.count)
        array_push(&table->notes, must_strdup("the profile has no counts of calls, so they are blank or 0; "
                                              "'tacho record --calls' counts them"));
    return NULL;
}
