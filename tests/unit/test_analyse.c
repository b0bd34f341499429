#include "analyse/labels.h"
#include "analyse/sites.h"
#include "profile/merge.h"
#include "support.h"

enum { SEEDS = 40 };

static function_id function_at(const struct profile *profile, location_id location) {
    return profile->locations.items[location].function;
}

/* The outermost node of the function on a sample's stack, or 0, found by walking the stack. */
static node_id outermost_node(const struct profile *profile, size_t sample, function_id function) {
    node_id found = 0;
    for (node_id node = profile->samples.items[sample].node; node; node = profile->nodes.items[node].parent)
        if (function_at(profile, profile->nodes.items[node].location) == function)
            found = node;
    return found;
}

static int64_t naive_self(const struct profile *profile, function_id function, event_id event) {
    int64_t sum = 0;
    for (size_t i = 0; i < profile->selves.count; i++)
        if (function_at(profile, profile->selves.items[i].location) == function)
            sum += cost_or_zero(cost_at(&profile->self_costs, event, i));
    for (size_t i = 0; i < profile->samples.count; i++)
        if (function_at(profile, profile->nodes.items[profile->samples.items[i].node].location) == function)
            sum += cost_or_zero(cost_at(&profile->sample_costs, event, i));
    return sum;
}

static int64_t naive_inclusive(const struct profile *profile, function_id function, event_id event) {
    int64_t sum = 0;
    for (size_t i = 0; i < profile->totals.count; i++)
        if (profile->totals.items[i].function == function)
            sum += cost_or_zero(cost_at(&profile->total_costs, event, i));
    for (size_t i = 0; i < profile->samples.count; i++)
        if (outermost_node(profile, i, function) || (!function && !profile->samples.items[i].node))
            sum += cost_or_zero(cost_at(&profile->sample_costs, event, i));
    return sum;
}

static int64_t naive_calls(const struct profile *profile, function_id function) {
    int64_t sum = 0;
    array_for_each (call, &profile->calls)
        if (function_at(profile, call->target) == function)
            sum += cost_or_zero(call->count);
    return sum;
}

static bool is_at(const struct profile *profile, location_id id, const struct site *site) {
    const struct location *location = &profile->locations.items[id];
    return location->function == site->function && location->address == site->address && location->file == site->file &&
           location->line == site->line;
}

static int64_t naive_edge(const struct profile *profile, const struct site *site, event_id event) {
    int64_t sum = 0;
    for (size_t i = 0; i < profile->calls.count; i++)
        if (is_at(profile, profile->calls.items[i].site, site) &&
            function_at(profile, profile->calls.items[i].target) == site->callee)
            sum += cost_or_zero(cost_at(&profile->call_costs, event, i));
    for (size_t i = 0; i < profile->samples.count; i++) {
        node_id caller = profile->nodes.items[outermost_node(profile, i, site->callee)].parent;
        if (caller && is_at(profile, profile->nodes.items[caller].location, site))
            sum += cost_or_zero(cost_at(&profile->sample_costs, event, i));
    }
    return sum;
}

TEST(the_flat_profile_agrees_with_a_naive_one) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        CLEANUP_PROFILE struct profile *profile = random_profile(seed, 120);
        for (function_id function = 0; function < profile->functions.count; function++)
            profile_add_function_total(profile, (struct function_total){.function = function}, (int64_t[]){0, 0});
        CLEANUP_FLAT struct flat flat;
        flat_init(&flat, profile);
        flat_sort(&flat, 1, BY_SELF);
        assert_int_equal(flat.rows.count, profile->functions.count);
        for (event_id event = 0; event < 2; event++) {
            int64_t total = 0;
            array_for_each (row, &flat.rows) {
                assert_int_equal(row->self[event], naive_self(profile, row->function, event));
                assert_int_equal(row->inclusive[event], naive_inclusive(profile, row->function, event));
                assert_int_equal(cost_or_zero(row->calls), naive_calls(profile, row->function));
                assert_true(row == flat.rows.items || cost_size(row[-1].self[1]) >= cost_size(row->self[1]));
                total += row->self[event];
            }
            assert_int_equal(flat.totals[event], total);
        }
    }
}

TEST(sites_agree_with_naive_ones) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        CLEANUP_PROFILE struct profile *profile = random_profile(seed, 120);
        CLEANUP_SITES struct sites sites;
        sites_init(&sites, profile, SELF_AND_CALLS);
        for (function_id function = 0; function < profile->functions.count; function++) {
            int64_t self = 0;
            int64_t calls = 0;
            array_for_each (site, &sites.rows) {
                if (site->function == function && site->callee == NO_CALLEE)
                    self += cost_or_zero(site->costs[1]);
                if (site->callee == function) {
                    calls += cost_or_zero(site->calls);
                    assert_int_equal(cost_or_zero(site->costs[1]), naive_edge(profile, site, 1));
                }
            }
            assert_int_equal(self, naive_self(profile, function, 1));
            assert_int_equal(calls, naive_calls(profile, function));
        }
    }
}

TEST(a_profile_added_to_itself_doubles) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        CLEANUP_PROFILE struct profile *once = random_profile(seed, 60);
        CLEANUP_PROFILE struct profile *twice = random_profile(seed, 60);
        assert_ok(profile_merge(twice, once));
        assert_int_equal(twice->functions.count, once->functions.count);
        for (function_id function = 0; function < once->functions.count; function++) {
            assert_int_equal(naive_self(twice, function, 1), 2 * naive_self(once, function, 1));
            assert_int_equal(naive_inclusive(twice, function, 1), 2 * naive_inclusive(once, function, 1));
            assert_int_equal(naive_calls(twice, function), 2 * naive_calls(once, function));
        }
    }
}

TEST(a_very_deep_stack_is_credited_once) {
    CLEANUP_PROFILE struct profile *profile = profile_create();
    profile_add_event(profile, "cpu", "nanoseconds", NULL, 1);
    function_id function = profile_intern_function(profile, (struct function){.address = 1});
    location_id location = profile_add_location(profile, (struct location){.function = function});
    node_id node = 0;
    for (int depth = 0; depth < 200000; depth++) {
        node = profile_intern_node(profile, (struct stack_node){node, location});
        profile_add_sample(profile, (struct sample){.node = node}, &(int64_t){1});
    }
    CLEANUP_FLAT struct flat flat;
    flat_init(&flat, profile);
    assert_int_equal(flat.rows.count, 1);
    assert_int_equal(flat.rows.items[0].inclusive[0], 200000);
    assert_int_equal(flat.rows.items[0].calls, ABSENT);
}

TEST(missing_totals_are_estimated_and_counted) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    profile->totals.count = profile->total_costs.by_event[0].count = 0;
    CLEANUP_FLAT struct flat flat;
    flat_init(&flat, profile);
    const int64_t wanted[] = {2000000, 1999900, 1500000, 400000, 90000};
    assert_int_equal(flat.estimated, LENGTH_OF(wanted));
    for (size_t i = 0; i < LENGTH_OF(wanted); i++)
        assert_int_equal(flat.rows.items[i].inclusive[0], wanted[i]);
}

TEST(namesakes_get_the_simplest_qualifier_that_works) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    function_id first = function_at(profile, add_costly_function(profile, "twin", 1));
    function_id second = function_at(profile, add_costly_function(profile, "twin", 1));
    CLEANUP_FLAT struct flat flat;
    flat_init(&flat, profile);
    CLEANUP_LABELS struct labels labels;
    labels_init(&labels, profile, &flat, UNIQUE_IN_PROFILE);
    assert_string_equal(label_qualifier(&labels, 2), "");
    assert_string_equal(label_qualifier(&labels, 4), " [a.c:2]");
    assert_string_equal(label_qualifier(&labels, 5), " [b.c:2]");
    assert_string_equal(label_qualifier(&labels, first), " [0x700]");
    assert_string_equal(label_qualifier(&labels, second), " [0x800]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_flat_profile_agrees_with_a_naive_one),
        cmocka_unit_test(sites_agree_with_naive_ones),
        cmocka_unit_test(a_profile_added_to_itself_doubles),
        cmocka_unit_test(a_very_deep_stack_is_credited_once),
        cmocka_unit_test(missing_totals_are_estimated_and_counted),
        cmocka_unit_test(namesakes_get_the_simplest_qualifier_that_works),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
