#include "profile/merge.h"
#include "profile/schema.h"
#include "profile/validate.h"
#include "support.h"

TEST(functions_are_not_keyed_by_name) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    struct function function = profile->functions.items[4];
    function.name = profile_string(profile, "an alias");
    assert_int_equal(profile_intern_function(profile, function), 4);

    function.object = profile_intern_object(profile, (struct object){.path = profile_string(profile, "no-build-id")});
    function_id before_rebuild = profile_intern_function(profile, function);
    function.name = profile_string(profile, "other code");
    assert_int_not_equal(profile_intern_function(profile, function), before_rebuild);
}

TEST(interning_finds_rows_that_were_only_appended) {
    CLEANUP_PROFILE struct profile *profile = profile_create();
    for (uint64_t address = 1; address < 100; address++) {
        location_id added = profile_add_location(profile, (struct location){.address = address});
        assert_int_equal(profile_intern_location(profile, (struct location){.address = address}), added);
    }
    assert_int_equal(profile_intern_location(profile, (struct location){0}), 0);
}

TEST(an_event_is_absent_from_older_rows) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    event_id late = profile_add_event(profile, "late", "count", NULL, 1);
    profile_add_self_cost(profile, (struct self_cost){0}, (int64_t[]){ABSENT, 0});
    size_t row = profile->selves.count - 1;
    assert_int_equal(cost_at(&profile->self_costs, late, 0), ABSENT);
    assert_int_equal(cost_at(&profile->self_costs, late, row), 0);
    assert_int_equal(cost_at(&profile->self_costs, 0, row), ABSENT);
}

TEST(the_schema_covers_every_field) {
    for_each_table (table) {
        size_t end = 0;
        for_each_column (column, table) {
            assert_int_equal(column->offset, end);
            end += column->size;
        }
        assert_in_range(table->row_size - end, 0, sizeof(uint32_t));
    }
}

TEST(the_validator_catches_every_dangling_id) {
    CLEANUP_PROFILE struct profile *profile = random_profile(1, 40);
    for_each_table (table) {
        for_each_column (column, table) {
            if (column->holds > HOLDS_STRING)
                continue;
            assert_ok(profile_validate(profile));
            void *row = table_row(table, profile, table_rows(table, profile)->count - 1);
            uint64_t good = column_get(column, row);
            column_set(column, row,
                       column->holds == HOLDS_STRING ? profile->strings.entries.count
                                                     : table_rows(&profile_tables[column->holds], profile)->count);
            assert_fails_with(profile_validate(profile), column->name);
            column_set(column, row, good);
        }
    }
}

#define ASSERT_INVALID(change, message)                              \
    do {                                                             \
        CLEANUP_PROFILE struct profile *profile = example_profile(); \
        (change);                                                    \
        assert_fails_with(profile_validate(profile), message);       \
    } while (0)

TEST(the_validator_catches_cycles_and_overflow) {
    ASSERT_INVALID(profile->nodes.items[1].parent = 2, "after its parent");
    ASSERT_INVALID(profile->inline_frames.items[1].parent = 1, "after its parent");
    ASSERT_INVALID(profile->calls.items[0].count = -1, "negative count");
    ASSERT_INVALID(profile->calls.items[0].count = INT64_MAX, "limit");
    ASSERT_INVALID(profile->self_costs.by_event[0].items[0] = -PROFILE_MAX_SUM, "limit");
    ASSERT_INVALID(cost_columns_append(&profile->self_costs, 1, 0, 5), "belong to no row");
    ASSERT_INVALID(profile->events.items[0].scale = 0, "scale");
    ASSERT_INVALID(array_push(&profile->events, profile->events.items[0]), "two are named Ir");
    ASSERT_INVALID(profile->locations.items[0].function = 1, "row 0");
}

TEST(a_sum_shares_code_and_keeps_threads_apart) {
    CLEANUP_PROFILE struct profile *sum = example_profile();
    CLEANUP_PROFILE struct profile *addend = example_profile();
    addend->objects.items[1].path = profile_string(addend, "/a/copy/of/demo");
    assert_ok(profile_merge(sum, addend));
    assert_ok(profile_validate(sum));
    assert_int_equal(sum->functions.count, addend->functions.count);
    assert_int_equal(sum->locations.count, addend->locations.count);
    assert_int_equal(sum->warnings.count, 1);
    assert_int_equal(sum->selves.count, 2 * addend->selves.count);
    assert_int_equal(sum->selves.items[addend->selves.count].thread, 2);

    addend->objects.items[1].build_id = profile_string(addend, "ffff");
    assert_ok(profile_merge(sum, addend));
    assert_int_equal(sum->functions.count - 1, 2 * (addend->functions.count - 1));
}

TEST(a_sum_matches_events_by_name) {
    CLEANUP_PROFILE struct profile *sum = example_profile();
    CLEANUP_PROFILE struct profile *addend = profile_create();
    profile_add_event(addend, "cpu", "nanoseconds", NULL, 1);
    profile_add_event(addend, "Ir", "count", NULL, 1);
    profile_add_self_cost(addend, (struct self_cost){0}, (int64_t[]){5, 7});
    assert_ok(profile_merge(sum, addend));
    assert_int_equal(cost_at(&sum->self_costs, 0, sum->selves.count - 1), 7);
    assert_int_equal(cost_at(&sum->self_costs, 1, sum->selves.count - 1), 5);
    assert_int_equal(cost_at(&sum->self_costs, 1, 0), ABSENT);

    addend->events.items[1].scale = 10;
    assert_fails_with(profile_merge(sum, addend), "event Ir has another unit or scale");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_not_keyed_by_name),
        cmocka_unit_test(interning_finds_rows_that_were_only_appended),
        cmocka_unit_test(an_event_is_absent_from_older_rows),
        cmocka_unit_test(the_schema_covers_every_field),
        cmocka_unit_test(the_validator_catches_every_dangling_id),
        cmocka_unit_test(the_validator_catches_cycles_and_overflow),
        cmocka_unit_test(a_sum_shares_code_and_keeps_threads_apart),
        cmocka_unit_test(a_sum_matches_events_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
