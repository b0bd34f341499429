/* Filters, lines and inlines against plain walks of the stacks that the profiles are made from. */
#include "analyse/filter.h"
#include "analyse/inlines.h"
#include "analyse/lines.h"
#include "support.h"

enum { FUNCTIONS = 7, LINES = 3, THREADS_IN_RUN = 3, STACKS = 12, DEEPEST = 6, SEEDS = 400, STEP = 100 };
enum family { AS_STACKS, AS_GRAPH };

/* Function FUNCTIONS is only ever inlined. */
struct frame {
    function_id function;
    uint32_t line;
    bool inlined;
};

static struct stack {
    struct frame frames[DEEPEST];
    size_t depth;
    thread_id thread;
    int64_t cost;
} stacks[STACKS];

static void make_stacks(uint64_t seed, bool recursive) {
    random_seed(seed);
    for (struct stack *stack = stacks; stack < stacks + STACKS; stack++) {
        *stack = (struct stack){.thread = 1 + random_below(THREADS_IN_RUN), .cost = 1 + random_below(999)};
        for (function_id function = 1; function < FUNCTIONS && stack->depth < DEEPEST;) {
            stack->frames[stack->depth++] = (struct frame){function, 1 + random_below(LINES), !random_below(5)};
            function = recursive ? 1 + random_below(FUNCTIONS) : function + 1 + random_below(4);
        }
    }
}

/* Inlined code is at line 9, called from the frame's line. */
static location_id locate(struct profile *profile, struct frame frame) {
    struct location location = {.function = frame.function, .line = frame.inlined ? 9 : frame.line};
    if (frame.inlined)
        location.inlined = profile_intern_inline_frame(profile, (struct inline_frame){FUNCTIONS, 0, frame.line, 0});
    return profile_intern_location(profile, location);
}

static bool holds(const struct stack *stack, size_t depth, function_id function) {
    for (size_t i = 0; i < depth; i++)
        if (stack->frames[i].function == function || (function == FUNCTIONS && stack->frames[i].inlined))
            return true;
    return false;
}

static void add_as_graph(struct profile *profile, const struct stack *stack) {
    for (size_t i = 0; i < stack->depth; i++) {
        function_id function = stack->frames[i].function;
        int64_t cost = holds(stack, i, function) ? 0 : stack->cost;
        profile_add_function_total(profile, (struct function_total){stack->thread, 0, function}, &cost);
        location_id entry = profile_intern_location(profile, (struct location){.function = function});
        if (i)
            profile_add_call(profile, (struct call){1, stack->thread, 0, locate(profile, stack->frames[i - 1]), entry},
                             &cost);
    }
    profile_add_self_cost(
        profile, (struct self_cost){stack->thread, 0, locate(profile, stack->frames[stack->depth - 1])}, &stack->cost);
}

static const char *const names[] = {"", "f1", "f2", "f3", "f4", "f5", "f6", "f7"};

static struct profile *build(enum family family) {
    struct profile *profile = profile_create();
    profile_add_event(profile, "cost", "count", NULL, 1);
    object_id objects[] = {profile_intern_object(profile, (struct object){.path = profile_string(profile, "/even.so")}),
                           profile_intern_object(profile, (struct object){.path = profile_string(profile, "/odd.so")})};
    for (function_id id = 1; id <= FUNCTIONS; id++)
        profile_intern_function(
            profile, (struct function){.name = profile_string(profile, names[id]), .object = objects[id % 2]});
    for (uint32_t id = 1; id <= THREADS_IN_RUN; id++) {
        process_id process =
            profile_add_process(profile, (struct process){.pid = 10 + id, .has_rank = 1, .rank = id - 1});
        profile_add_thread(profile, (struct thread){.process = process, .tid = 20 + id});
    }
    for (const struct stack *stack = stacks; stack < stacks + STACKS; stack++) {
        struct sample sample = {.time = STEP * (stack - stacks), .count = 1, .thread = stack->thread};
        for (size_t i = 0; family == AS_STACKS && i < stack->depth; i++)
            sample.node =
                profile_intern_node(profile, (struct stack_node){sample.node, locate(profile, stack->frames[i])});
        if (family == AS_STACKS)
            profile_add_sample(profile, sample, &stack->cost);
        else
            add_as_graph(profile, stack);
    }
    return profile;
}

struct figures {
    int64_t self[FUNCTIONS + 3];
    int64_t inclusive[FUNCTIONS + 3];
    int64_t total;
};

static struct figures figures_of(const struct profile *profile) {
    CLEANUP_FLAT struct flat flat;
    flat_init(&flat, profile);
    struct figures figures = {.total = flat.totals[0]};
    array_for_each (row, &flat.rows) {
        figures.self[row->function] = cost_or_zero(row->self[0]);
        figures.inclusive[row->function] = cost_or_zero(row->inclusive[0]);
    }
    return figures;
}

static struct figures walk_stacks(void) {
    struct figures figures = {0};
    for (const struct stack *stack = stacks; stack < stacks + STACKS; stack++) {
        figures.total += stack->cost;
        figures.self[stack->frames[stack->depth - 1].function] += stack->cost;
        for (function_id function = 1; function < FUNCTIONS; function++)
            figures.inclusive[function] += holds(stack, stack->depth, function) ? stack->cost : 0;
    }
    return figures;
}

static struct error *apply(struct profile *profile, enum filter_kind kind, const char *value) {
    CLEANUP(filter_deinit) struct filter filter = {0};
    array_push(&filter.values[kind], value);
    return filter_profile(&filter, profile);
}

/* Stacks that the filter should drop have had their costs zeroed. Returns whether it claimed to be exact. */
static bool check_filtered(const struct profile *profile, struct error *error) {
    struct figures wanted = walk_stacks();
    if (error) {
        assert_int_equal(wanted.total, 0);
        error_destroy(error);
        return false;
    }
    struct figures found = figures_of(profile);
    if (!profile->warnings.count)
        assert_memory_equal(&found, &wanted, sizeof found);
    return !profile->warnings.count;
}

TEST(focus_and_ignore_are_exact_or_say_so) {
    size_t exact[2] = {0};
    for (uint64_t seed = 0; seed < (uint64_t)8 * SEEDS; seed++) {
        enum family family = seed % 2;
        bool focus = seed / 2 % 2;
        make_stacks(seed, seed / 4 % 2);
        CLEANUP_PROFILE struct profile *profile = build(family);
        function_id function = 2 + random_below(FUNCTIONS - 1);
        for (struct stack *stack = stacks; stack < stacks + STACKS; stack++)
            stack->cost *= holds(stack, stack->depth, function) == focus;
        exact[family] += check_filtered(profile, apply(profile, focus ? FILTER_FOCUS : FILTER_IGNORE, names[function]));
        assert_true(family == AS_GRAPH || !profile->warnings.count);
    }
    assert_in_range(exact[AS_STACKS], SEEDS, SIZE_MAX);
    assert_in_range(exact[AS_GRAPH], SEEDS / 20, SIZE_MAX);
}

TEST(an_estimated_focus_has_the_right_total_without_recursion) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        make_stacks(seed, false);
        CLEANUP_PROFILE struct profile *profile = build(AS_GRAPH);
        int64_t wanted = walk_stacks().inclusive[3];
        if (!wanted)
            continue;
        assert_ok(apply(profile, FILTER_FOCUS, "f3"));
        struct figures found = figures_of(profile);
        assert_int_equal(found.inclusive[3], wanted);
        assert_true(llabs(found.total - wanted) <= (int64_t)FUNCTIONS * THREADS_IN_RUN / 2);
    }
}

TEST(threads_processes_and_ranks_are_exact) {
    static const char *const values[] = {[FILTER_THREAD] = "22-23", [FILTER_PROCESS] = "12,13", [FILTER_RANK] = "1-9"};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        make_stacks(seed, true);
        CLEANUP_PROFILE struct profile *profile = build(seed % 2);
        for (struct stack *stack = stacks; stack < stacks + STACKS; stack++)
            stack->cost *= stack->thread > 1;
        enum filter_kind kind = FILTER_THREAD + seed % 3;
        assert_true(check_filtered(profile, apply(profile, kind, values[kind])));
        assert_int_equal(profile->threads.count, THREADS_IN_RUN);
        assert_int_equal(profile->processes.items[profile->threads.items[1].process].pid, 12);
    }
}

TEST(time_keeps_its_start_and_not_its_end) {
    make_stacks(1, true);
    CLEANUP_PROFILE struct profile *profile = build(AS_STACKS);
    for (size_t i = 0; i < STACKS; i++)
        stacks[i].cost *= i >= 2 && i < 5;
    struct filter filter = {.timed = true, .from = (int64_t)2 * STEP, .to = (int64_t)5 * STEP};
    assert_true(check_filtered(profile, filter_profile(&filter, profile)));
    CLEANUP_PROFILE struct profile *graph = build(AS_GRAPH);
    assert_fails_with(filter_profile(&filter, graph), "--time needs timed samples");
}

TEST(time_cuts_a_wait_at_both_ends) {
    CLEANUP_PROFILE struct profile *profile = profile_create();
    profile_add_event(profile, EVENT_NAME_WALL, "nanoseconds", NULL, 1);
    profile_add_sample(profile, (struct sample){.time = 100, .count = 1, .state = STATE_SLEEP}, &(int64_t){1000});
    assert_ok(filter_profile(&(struct filter){.timed = true, .from = 300, .to = 750}, profile));
    assert_int_equal(figures_of(profile).total, 450);
}

TEST(an_object_keeps_its_figures_and_the_total) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        make_stacks(seed, true);
        CLEANUP_PROFILE struct profile *profile = build(seed % 2);
        assert_ok(apply(profile, FILTER_OBJECT, "odd"));
        struct figures found = figures_of(profile);
        struct figures wanted = walk_stacks();
        assert_int_equal(found.total, wanted.total);
        for (function_id id = 1; id < FUNCTIONS; id++) {
            assert_int_equal(found.self[id], id % 2 * wanted.self[id]);
            assert_int_equal(found.inclusive[id], id % 2 * wanted.inclusive[id]);
        }
    }
}

TEST(a_value_that_matches_nothing_is_an_error) {
    make_stacks(1, true);
    CLEANUP_PROFILE struct profile *profile = build(AS_STACKS);
    assert_fails_with(apply(profile, FILTER_FOCUS, "g"), "no function in the profile matches 'g'");
    assert_fails_with(apply(profile, FILTER_RANK, "7"), "no rank matches '7'; the profile has 0, 1, 2");
    assert_fails_with(apply(profile, FILTER_PART, "1"), "no part matches '1'; the profile has none");
    assert_fails_with(apply(profile, FILTER_IGNORE, "f1"), "leave none");
}

static void check_line(const struct line_row *row, bool exact, int64_t total) {
    int64_t self = 0;
    int64_t inclusive = 0;
    for (const struct stack *stack = stacks; stack < stacks + STACKS; stack++) {
        bool here = false;
        bool anywhere = false;
        for (const struct frame *frame = stack->frames; frame < stack->frames + stack->depth; frame++) {
            here = frame->function == row->function && (frame->inlined ? 9 : frame->line) == row->line;
            anywhere |= here;
        }
        self += here * stack->cost;
        inclusive += anywhere * stack->cost;
    }
    assert_int_equal(row->self[0], self);
    assert_in_range(row->inclusive[0], exact ? inclusive : self, exact ? inclusive : total);
}

TEST(a_line_is_credited_once_a_stack) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        bool recursive = seed / 2 % 2;
        make_stacks(seed, recursive);
        CLEANUP_PROFILE struct profile *profile = build(seed % 2);
        CLEANUP_FLAT struct flat flat;
        flat_init(&flat, profile);
        CLEANUP_LINES struct lines lines;
        lines_init(&lines, profile, &flat);
        int64_t sum = 0;
        array_for_each (row, &lines.rows) {
            assert_true(!row->estimated || (seed % 2 == AS_GRAPH && recursive));
            check_line(row, !row->estimated, flat.totals[0]);
            sum += row->self[0];
        }
        assert_int_equal(sum, walk_stacks().total);
    }
}

TEST(inlined_code_becomes_a_function) {
    enum { INLINED = FUNCTIONS + 1 };
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        make_stacks(seed, seed / 2 % 2);
        CLEANUP_PROFILE struct profile *profile = build(seed % 2);
        profile_expand_inlines(profile);
        struct figures wanted = walk_stacks();
        for (const struct stack *stack = stacks; stack < stacks + STACKS; stack++) {
            struct frame leaf = stack->frames[stack->depth - 1];
            wanted.self[leaf.function] -= leaf.inlined * stack->cost;
            wanted.self[INLINED] += leaf.inlined * stack->cost;
            wanted.inclusive[INLINED] += holds(stack, stack->depth, FUNCTIONS) * stack->cost;
        }
        struct figures found = figures_of(profile);
        if (seed % 2 == AS_GRAPH && profile->warnings.count)
            found.inclusive[INLINED] = wanted.inclusive[INLINED];
        assert_memory_equal(&found, &wanted, sizeof found);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(focus_and_ignore_are_exact_or_say_so),
        cmocka_unit_test(an_estimated_focus_has_the_right_total_without_recursion),
        cmocka_unit_test(threads_processes_and_ranks_are_exact),
        cmocka_unit_test(time_keeps_its_start_and_not_its_end),
        cmocka_unit_test(time_cuts_a_wait_at_both_ends),
        cmocka_unit_test(an_object_keeps_its_figures_and_the_total),
        cmocka_unit_test(a_value_that_matches_nothing_is_an_error),
        cmocka_unit_test(a_line_is_credited_once_a_stack),
        cmocka_unit_test(inlined_code_becomes_a_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
