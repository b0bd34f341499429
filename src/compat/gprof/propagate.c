/* Cycles, and time passed from callees to callers. Ties in the listings fall as in GNU gprof only if the search and
 * the sums go in its order: symbols by address, and arcs newest first. */
#include "base/memory.h"
#include "compat/gprof/table.h"

enum { UNSEEN = 0, FINISHED = UINT32_MAX };

/* A path-based search for strongly connected components. */
struct search_state {
    uint32_t *position; /* in `open`, plus one */
    index_list open;    /* in order of discovery */
    index_list roots;   /* the positions at which the components on the path start */
    ARRAY(struct visit {
        uint32_t symbol;
        size_t arcs_left;
    })
    path;
    index_list order; /* of components, callees first */
};

static void enter(const struct gprof_table *table, struct search_state *state, uint32_t symbol) {
    state->position[symbol] = array_push(&state->open, symbol) + 1;
    array_push(&state->roots, state->position[symbol]);
    array_push(&state->path, (struct visit){symbol, table->symbols.items[symbol].callees.count});
}

static void leave(struct gprof_table *table, struct search_state *state) {
    uint32_t head = state->path.items[--state->path.count].symbol;
    if (state->roots.items[state->roots.count - 1] != state->position[head])
        return;
    size_t first = state->roots.items[--state->roots.count] - 1;
    for (size_t i = first; i < state->open.count; i++) {
        state->position[state->open.items[i]] = FINISHED;
        if (state->open.count - first > 1)
            array_push(&table->symbols.items[head].members, state->open.items[i]);
    }
    state->open.count = first;
    array_push(&state->order, head);
}

/* Leaves each cycle's members with the first of them. */
static index_list find_order(struct gprof_table *table) {
    struct search_state state = {.position = must_calloc(table->symbols.count + 1, sizeof(uint32_t))};
    for (uint32_t start = 0; start < table->symbols.count; start++) {
        if (state.position[start] == UNSEEN)
            enter(table, &state, start);
        while (state.path.count) {
            struct visit *visit = &state.path.items[state.path.count - 1];
            if (!visit->arcs_left) {
                leave(table, &state);
                continue;
            }
            uint32_t arc = table->symbols.items[visit->symbol].callees.items[--visit->arcs_left];
            uint32_t callee = table->arcs.items[arc].callee;
            if (state.position[callee] == UNSEEN)
                enter(table, &state, callee);
            while (state.roots.items[state.roots.count - 1] > state.position[callee])
                state.roots.count--;
        }
    }
    free(state.position);
    array_deinit(&state.open);
    array_deinit(&state.roots);
    array_deinit(&state.path);
    return state.order;
}

static struct symbol *cycle_of(const struct gprof_table *table, uint32_t symbol) {
    return &table->symbols.items[table->symbols.items[symbol].cycle];
}

static bool is_between_cycles(const struct gprof_table *table, const struct arc *arc) {
    return cycle_of(table, arc->caller) != cycle_of(table, arc->callee);
}

static void add_cycles(struct gprof_table *table) {
    size_t count = table->symbols.count;
    for (uint32_t i = 0; i < count; i++)
        table->symbols.items[i].cycle = i;
    for (uint32_t head = 0; head < count; head++) {
        if (!table->symbols.items[head].members.count)
            continue;
        struct symbol cycle = {.name = "", .members = table->symbols.items[head].members};
        table->symbols.items[head].members = (index_list){0};
        cycle.cycle = table->symbols.count;
        cycle.cycle_number = cycle.cycle - count + 1;
        array_for_each (member, &cycle.members) {
            table->symbols.items[*member].cycle = cycle.cycle;
            table->symbols.items[*member].cycle_number = cycle.cycle_number;
        }
        array_push(&table->symbols, cycle);
    }
    array_for_each (arc, &table->arcs) {
        struct symbol *cycle = cycle_of(table, arc->callee);
        if (cycle->members.count && arc->caller != arc->callee)
            *(is_between_cycles(table, arc) ? &cycle->calls : &cycle->self_calls) += arc->count;
    }
}

/* A symbol in no cycle is its own only member. */
static index_list members_of(struct symbol *group) {
    return group->members.count ? group->members : (index_list){&group->cycle, 1, 1};
}

static void inherit_from_callers(struct gprof_table *table, struct symbol *group) {
    index_list members = members_of(group);
    double measured = 0;
    array_for_each (member, &members) {
        const index_list *callers = &table->symbols.items[*member].callers;
        for (size_t i = callers->count; i--;) {
            const struct arc *arc = &table->arcs.items[callers->items[i]];
            if (!is_between_cycles(table, arc))
                continue;
            const struct symbol *caller = &table->symbols.items[arc->caller];
            group->is_printed |= caller->is_printed;
            measured += arc->self + arc->children;
            if (table->is_measured)
                group->counted += caller->counted * (arc->self + arc->children);
            else if (group->calls)
                group->counted += caller->counted * ((double)arc->count / (double)group->calls);
        }
    }
    if (measured > 0)
        group->counted /= measured;
}

/* A symbol follows its callers unless it is named, or has none that is taken. */
static double apply_verdict(enum verdict verdict, double inherited) {
    if (verdict == UNWANTED)
        return 0;
    return inherited != 0 ? inherited : verdict != LEFT_OUT;
}

static void select_group(struct gprof_table *table, struct symbol *group, const uint8_t *graph, const uint8_t *time) {
    inherit_from_callers(table, group);
    index_list members = members_of(group);
    for (size_t i = members.count; i--;) {
        struct symbol *member = &table->symbols.items[members.items[i]];
        member->is_printed = apply_verdict(graph[members.items[i]], group->is_printed) != 0;
        member->counted = apply_verdict(time[members.items[i]], group->counted);
        member->counted_self = member->self * member->counted;
        table->graph_total += member->counted_self;
    }
    if (!group->members.count)
        return;
    array_for_each (member, &members)
        if (table->symbols.items[*member].counted != 0)
            group->self += table->symbols.items[*member].self;
    group->counted_self = group->self * group->counted;
}

/* `whole` is the callee's time before any was left out of the graph. */
static void time_arc(const struct gprof_table *table, struct arc *arc, const struct symbol *callee, double whole) {
    double time = callee->self + callee->children;
    if (table->is_measured && !callee->members.count) {
        double kept = whole > 0 ? time / whole : 1;
        arc->self *= kept;
        arc->children *= kept;
        return;
    }
    double part = table->is_measured ? (whole > 0 ? (arc->self + arc->children) / whole : 0)
                  : callee->calls    ? (double)arc->count / (double)callee->calls
                                     : 0;
    arc->self = callee->self * part;
    arc->children = callee->children * part;
}

static void collect_from_callees(struct gprof_table *table, struct symbol *caller, double *wholes) {
    struct symbol *cycle = &table->symbols.items[caller->cycle];
    wholes[caller->cycle] += caller->self;
    for (size_t i = caller->callees.count; i--;) {
        struct arc *arc = &table->arcs.items[caller->callees.items[i]];
        const struct symbol *callee = &table->symbols.items[arc->callee];
        if (is_between_cycles(table, arc))
            wholes[caller->cycle] += arc->self + arc->children;
        if (!is_between_cycles(table, arc) || caller->counted == 0 || callee->counted == 0) {
            arc->self = arc->children = 0;
            continue;
        }
        time_arc(table, arc, cycle_of(table, arc->callee), wholes[callee->cycle]);
        double time = arc->self + arc->children;
        caller->children += time;
        caller->counted_children += time * caller->counted;
        if (cycle != caller) {
            cycle->children += time;
            cycle->counted_children += time * caller->counted;
        }
        arc->self *= caller->counted;
        arc->children *= caller->counted;
    }
}

static int compare_indexes(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void gprof_propagate(struct gprof_table *table) {
    CLEANUP_FREE uint8_t *graph = gprof_select(table, &table->options->graph);
    CLEANUP_FREE uint8_t *time = gprof_select(table, &table->options->time);
    CLEANUP_ARRAY index_list order = find_order(table);
    add_cycles(table);
    for (size_t i = order.count; i--;)
        select_group(table, cycle_of(table, order.items[i]), graph, time);
    CLEANUP_FREE double *wholes = must_calloc(table->symbols.count + 1, sizeof *wholes);
    array_for_each (head, &order) {
        index_list members = members_of(cycle_of(table, *head));
        CLEANUP_ARRAY index_list by_address = {0};
        array_for_each (member, &members)
            array_push(&by_address, *member);
        array_sort(&by_address, compare_indexes);
        array_for_each (member, &by_address)
            collect_from_callees(table, &table->symbols.items[*member], wholes);
    }
}
