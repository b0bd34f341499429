#include "annotate/ledger.h"

#include "analyse/stacks.h"

static struct ledger_entry *entry_for(struct ledger *ledger, struct map *indexes, location_id location,
                                      function_id callee) {
    uint32_t index = map_get_or_set(indexes, map_pair_key(location, callee), ledger->entries.count);
    if (index == ledger->entries.count)
        array_push(&ledger->entries, (struct ledger_entry){ledger->profile->locations.items[location], callee,
                                                           .is_chosen = true, .calls = ABSENT});
    return &ledger->entries.items[index];
}

static void add_graph(struct ledger *ledger, struct map *indexes) {
    const struct profile *profile = ledger->profile;
    event_id counted = 0;
    bool has_counts = profile_find_event(profile, "Ir", &counted);
    for (size_t row = 0; row < profile->selves.count; row++) {
        struct ledger_entry *entry = entry_for(ledger, indexes, profile->selves.items[row].location, NO_CALLEE);
        entry->cost += cost_or_zero(cost_at(&profile->self_costs, ledger->event, row));
        entry->instructions += has_counts ? cost_or_zero(cost_at(&profile->self_costs, counted, row)) : 0;
        ledger->is_exact |= entry->instructions && entry->place.address;
    }
    for (size_t row = 0; row < profile->calls.count; row++) {
        const struct call *call = &profile->calls.items[row];
        struct ledger_entry *entry =
            entry_for(ledger, indexes, call->site, profile->locations.items[call->target].function);
        entry->calls = cost_add(entry->calls, call->count);
        entry->cost += cost_or_zero(cost_at(&profile->call_costs, ledger->event, row));
    }
}

static void add_stacks(struct ledger *ledger, struct map *indexes) {
    const struct profile *profile = ledger->profile;
    CLEANUP_NODE_COSTS struct node_costs costs;
    node_costs_init(&costs, profile);
    for (node_id id = 0; id < profile->nodes.count; id++) {
        const struct stack_node *node = &profile->nodes.items[id];
        int64_t self = cost_or_zero(cost_at(&costs.self, ledger->event, id));
        int64_t inclusive = cost_at(&costs.inclusive, ledger->event, id);
        if (self)
            entry_for(ledger, indexes, node->location, NO_CALLEE)->cost += self;
        if (node->parent && cost_or_zero(inclusive))
            entry_for(ledger, indexes, profile->nodes.items[node->parent].location, node_function(profile, id))->cost +=
                inclusive;
    }
}

static int compare_entries(const void *left_entry, const void *right_entry) {
    const struct ledger_entry *left = left_entry;
    const struct ledger_entry *right = right_entry;
    return COMPARE(left->place.function, right->place.function)
               ?: COMPARE(left->place.address, right->place.address) ?: COMPARE(left->callee, right->callee);
}

static void index_functions(struct ledger *ledger) {
    array_resize(&ledger->functions, ledger->profile->functions.count);
    array_for_each (entry, &ledger->entries) {
        struct ledger_function *function = &ledger->functions.items[entry->place.function];
        if (function->count++ == 0)
            function->items = entry;
    }
    CLEANUP_FLAT struct flat flat;
    flat_init(&flat, ledger->profile);
    ledger->total = flat.wholes[ledger->event];
    array_for_each (row, &flat.rows) {
        struct ledger_function *function = &ledger->functions.items[row->function];
        function->self = cost_or_zero(row->self[ledger->event]);
        function->inclusive = cost_or_zero(row->inclusive[ledger->event]);
    }
}

void ledger_init(struct ledger *ledger, const struct profile *profile, event_id event) {
    *ledger = (struct ledger){.profile = profile, .event = event};
    CLEANUP_MAP struct map indexes = {0};
    add_graph(ledger, &indexes);
    add_stacks(ledger, &indexes);
    array_sort(&ledger->entries, compare_entries);
    index_functions(ledger);
}

void ledger_deinit(struct ledger *ledger) {
    array_deinit(&ledger->entries);
    array_deinit(&ledger->functions);
    array_deinit(&ledger->chosen);
}

bool ledger_has_chosen(const struct ledger *ledger, const struct location *place) {
    if (!ledger->chosen.count)
        return true;
    bool is_chosen = ledger->chosen.items[place->function];
    for_each_inline_frame (frame, ledger->profile, place->inlined)
        is_chosen |= ledger->chosen.items[frame->function];
    return is_chosen;
}

void ledger_choose(struct ledger *ledger, const bool *functions) {
    array_resize(&ledger->chosen, ledger->profile->functions.count);
    for (function_id id = 0; id < ledger->chosen.count; id++)
        ledger->chosen.items[id] = functions[id];
    array_for_each (entry, &ledger->entries)
        entry->is_chosen = ledger_has_chosen(ledger, &entry->place);
}
