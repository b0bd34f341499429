#include "analyse/labels.h"
#include "analyse/stacks.h"
#include "analyse/tree.h"
#include "recorded.h"
#include "render.h"

enum { DEEPEST = 8 };

struct path {
    function_id functions[DEEPEST];
    size_t length;
};

static struct path reversed(struct path path) {
    struct path result = {.length = path.length};
    for (size_t i = 0; i < path.length; i++)
        result.functions[i] = path.functions[path.length - 1 - i];
    return result;
}

/* A stack as the tree should hold it, from its root. */
static struct path path_of_stack(const struct profile *profile, node_id node, enum tree_direction direction) {
    struct path stack = {0};
    for (; node; node = profile->nodes.items[node].parent)
        stack.functions[stack.length++] = node_function(profile, node);
    stack = reversed(stack);
    struct path folded = {0};
    for (size_t i = 0; i < stack.length; i++) {
        for (size_t seen = 0; seen < folded.length; seen++)
            if (folded.functions[seen] == stack.functions[i] && (direction == BOTTOM_UP || seen + 1 == folded.length))
                folded.length = seen;
        folded.functions[folded.length++] = stack.functions[i];
    }
    return direction == TOP_DOWN ? folded : reversed(folded);
}

static void assert_row_matches_stacks(const struct profile *profile, const struct tree *tree, uint32_t id,
                                      struct path path, enum tree_direction direction) {
    for (event_id event = CPU; event <= FAULTS; event++) {
        int64_t self = 0;
        int64_t inclusive = 0;
        for (size_t row = 0; row < profile->samples.count; row++) {
            struct path stack = path_of_stack(profile, profile->samples.items[row].node, direction);
            if (stack.length < path.length ||
                memcmp(stack.functions, path.functions, path.length * sizeof *path.functions) != 0)
                continue;
            inclusive += cost_at(&profile->sample_costs, event, row);
            if (path.length == (direction == TOP_DOWN ? stack.length : 1))
                self += cost_at(&profile->sample_costs, event, row);
        }
        assert_int_equal(tree_self(tree, id)[event], self);
        assert_int_equal(tree_inclusive(tree, id)[event], inclusive);
    }
}

TEST(both_trees_match_a_walk_of_every_stack) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        CLEANUP_PROFILE struct profile *profile = random_recording(seed, 80);
        enum tree_direction direction = seed % 2 ? BOTTOM_UP : TOP_DOWN;
        CLEANUP_FLAT struct flat flat;
        flat_init(&flat, profile);
        CLEANUP_TREE struct tree tree;
        tree_init(&tree, profile, &flat, WALL, direction, 0);
        assert_false(tree.estimated);
        assert_int_equal(tree.order.count, tree.nodes.count - 1);
        struct path path = {0};
        int64_t costs[DEEPEST] = {0};
        int64_t total = 0;
        array_for_each (id, &tree.order) {
            const struct tree_node *node = &tree.nodes.items[*id];
            assert_in_range(node->depth, 0, path.length);
            assert_true(node->depth == path.length || tree_inclusive(&tree, *id)[WALL] <= costs[node->depth]);
            costs[node->depth] = tree_inclusive(&tree, *id)[WALL];
            path.functions[node->depth] = node->function;
            path.length = node->depth + 1;
            assert_row_matches_stacks(profile, &tree, *id, path, direction);
            total += tree_self(&tree, *id)[WALL];
        }
        assert_int_equal(total, flat.totals[WALL]);
    }
}

TEST(deep_recursion_gives_output_in_proportion) {
    enum { DEPTH = 16000 };
    for (uint32_t functions = 1; functions <= 3; functions += 2) {
        CLEANUP_PROFILE struct profile *profile = random_recording(0, 0);
        node_id node = add_stack(profile, "main");
        for (int level = 0; level < DEPTH; level++) {
            node = add_frame(profile, node, (char[]){(char)('a' + random_below(functions)), 0}, 1);
            add_time(profile, 1, STATE_USER, node, 1);
        }
        for (int form = 0; form < 4; form++) {
            struct request request = {.view = TREE, .json = form & 1, .bottom_up = form & 2};
            CLEANUP_FREE char *text = render(profile, request);
            assert_in_range(strlen(text), 100, functions == 1 || request.bottom_up ? 4000 : 200 * DEPTH);
            if (functions == 1 && form == 0)
                assert_contains(text, " a (16,000 deep)");
        }
    }
}

static location_id add_function(struct profile *profile, const char *name, int64_t self, int64_t inclusive) {
    location_id location = add_costly_function(profile, name, self);
    profile->total_costs.by_event[0].items[profile->totals.count - 1] = inclusive;
    return location;
}

static void add_call(struct profile *profile, location_id from, location_id to, int64_t cost) {
    profile_add_call(profile, (struct call){.count = 1, .site = from, .target = to}, &cost);
}

static char *outline(const struct profile *profile, enum tree_direction direction) {
    CLEANUP_FLAT struct flat flat;
    flat_init(&flat, profile);
    CLEANUP_TREE struct tree tree;
    tree_init(&tree, profile, &flat, 0, direction, 0);
    char *text = must_strdup("");
    array_for_each (id, &tree.order) {
        CLEANUP_FREE char *before = text;
        text = must_asprintf("%s%u %s %d/%d; ", before, tree.nodes.items[*id].depth,
                             function_name(profile, tree.nodes.items[*id].function), (int)*tree_self(&tree, *id),
                             (int)*tree_inclusive(&tree, *id));
    }
    return text;
}

TEST(a_graph_gives_an_estimate_that_says_so) {
    CLEANUP_PROFILE struct profile *profile = profile_create();
    profile_add_event(profile, "Ir", "count", NULL, 1);
    location_id top = add_function(profile, "main", 0, 100);
    location_id side = add_function(profile, "side", 20, 80);
    location_id shared = add_function(profile, "shared", 48, 80);
    location_id leaf = add_function(profile, "leaf", 32, 32);
    add_call(profile, top, side, 80);
    add_call(profile, top, shared, 20);
    add_call(profile, side, shared, 60);
    add_call(profile, shared, shared, 0);
    add_call(profile, shared, leaf, 32);
    CLEANUP_FREE char *down = outline(profile, TOP_DOWN);
    assert_string_equal(down, "0 main 0/100; 1 side 20/80; 2 shared 36/60; 3 leaf 24/24; 1 shared 12/20; 2 leaf 8/8; ");
    CLEANUP_FREE char *up = outline(profile, BOTTOM_UP);
    assert_string_equal(up, "0 shared 48/48; 1 side 0/36; 2 main 0/36; 1 main 0/12; 0 leaf 32/32; 1 shared 0/32; "
                            "2 side 0/24; 3 main 0/24; 2 main 0/8; 0 side 20/20; 1 main 0/20; ");
    CLEANUP_FREE char *text = render(profile, (struct request){.view = TREE});
    assert_contains(text, "Warning: this tree is an estimate");
}

TEST(a_graph_with_exponentially_many_paths_gives_a_bounded_tree) {
    CLEANUP_PROFILE struct profile *profile = profile_create();
    profile_add_event(profile, "Ir", "count", NULL, 1);
    const int64_t half = INT64_C(1) << 40;
    location_id above[2] = {0};
    for (int level = 0; level < 60; level++) {
        location_id pair[2];
        for (int i = 0; i < 2; i++) {
            pair[i] = add_function(profile, "step", level == 59 ? half : 0, half);
            for (int caller = 0; level && caller < 2; caller++)
                add_call(profile, above[caller], pair[i], half / 2);
        }
        memcpy(above, pair, sizeof pair);
    }
    CLEANUP_FLAT struct flat flat;
    flat_init(&flat, profile);
    CLEANUP_TREE struct tree tree;
    tree_init(&tree, profile, &flat, 0, TOP_DOWN, 0);
    /* Level 13 is the first whose rows, 2^14 of them, are each below a ten-thousandth. */
    assert_int_equal(tree.order.count, (1 << 15) - 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_trees_match_a_walk_of_every_stack),
        cmocka_unit_test(deep_recursion_gives_output_in_proportion),
        cmocka_unit_test(a_graph_gives_an_estimate_that_says_so),
        cmocka_unit_test(a_graph_with_exponentially_many_paths_gives_a_bounded_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
