#include "analyse/condense.h"
#include "profile/validate.h"
#include "recorded.h"
#include "render.h"
#include "store/reader.h"
#include "store/writer.h"

static void assert_same_text(char *left, char *right) {
    assert_string_equal(left, right);
    free(left);
    free(right);
}

static void assert_same_figures(const struct profile *condensed, const struct profile *whole) {
    assert_ok(profile_validate(condensed));
    assert_same_text(summarise(condensed, "x", false), summarise(whole, "x", false));
    const struct request requests[] = {{.view = FLAT, .json = true},
                                       {.view = FLAT, .event = WALL},
                                       {.view = FLAT, .event = FAULTS},
                                       {.view = USAGE, .json = true}};
    for (size_t i = 0; i < LENGTH_OF(requests); i++)
        assert_same_text(render(condensed, requests[i]), render(whole, requests[i]));
}

static void grow_both(struct profile *left, struct profile *right, uint64_t seed, size_t samples) {
    random_seed(seed);
    add_random_samples(left, samples);
    random_seed(seed);
    add_random_samples(right, samples);
}

TEST(condensing_keeps_every_figure_of_the_summary) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        CLEANUP_PROFILE struct profile *condensed = random_recording(seed, seed);
        CLEANUP_PROFILE struct profile *whole = random_recording(seed, seed);
        for (uint32_t round = 1; round <= 3; round++) {
            profile_condense(condensed);
            assert_int_equal(condensed->node_generation, round);
            assert_same_figures(condensed, whole);
            grow_both(condensed, whole, 100 * seed + round, 60);
            assert_same_figures(condensed, whole);
        }
    }
}

static struct profile *recording_with_nans(uint64_t seed) {
    struct profile *profile = random_recording(seed, 200);
    profile->events.items[FAULTS].name = profile_string(profile, "fpe_nan");
    return profile;
}

TEST(condensing_keeps_the_time_and_line_of_the_first_nan) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        CLEANUP_PROFILE struct profile *condensed = recording_with_nans(seed);
        CLEANUP_PROFILE struct profile *whole = recording_with_nans(seed);
        profile_condense(condensed);
        char *summary = summarise(whole, "x", false);
        assert_non_null(strstr(summary, "first after"));
        assert_same_text(summarise(condensed, "x", false), summary);
    }
}

static void assert_same_sample(const struct profile *left, const struct profile *right, size_t row) {
    struct sample one = left->samples.items[row];
    struct sample other = right->samples.items[row];
    for (; one.node && other.node;
         one.node = left->nodes.items[one.node].parent, other.node = right->nodes.items[other.node].parent)
        assert_int_equal(left->nodes.items[one.node].location, right->nodes.items[other.node].location);
    assert_memory_equal(&one, &other, offsetof(struct sample, node) + sizeof one.node);
    for (event_id event = CPU; event <= FAULTS; event++)
        assert_int_equal(cost_at(&left->sample_costs, event, row), cost_at(&right->sample_costs, event, row));
}

TEST(spilling_bounds_memory_and_the_file_keeps_every_sample) {
    CLEANUP_PROFILE struct profile *spilled = random_recording(1, 0);
    CLEANUP_PROFILE struct profile *whole = random_recording(1, 0);
    struct memory_file file = memory_file_create("", 0);
    CLEANUP_STORE_WRITER struct store_writer *writer = NULL;
    assert_ok(store_writer_create(file.fd, "test", &writer));
    for (uint64_t step = 0; step < 18; step++) {
        grow_both(spilled, whole, step, 25000);
        assert_ok(store_writer_spill(writer, spilled));
        assert_in_range(spilled->samples.count, 1, 230000);
        assert_in_range(spilled->nodes.count, 1, 310000);
    }
    assert_true(spilled->node_generation >= 2);
    grow_both(spilled, whole, 99, 100);
    assert_ok(store_writer_finish(writer, spilled));
    assert_same_text(summarise(spilled, "x", false), summarise(whole, "x", false));

    CLEANUP_PROFILE struct profile *loaded = NULL;
    assert_ok(store_read(file.path, &loaded));
    assert_int_equal(loaded->warnings.count + loaded->totals.count, 0);
    assert_int_equal(loaded->samples.count, whole->samples.count);
    for (size_t row = 0; row < whole->samples.count; row++)
        assert_same_sample(loaded, whole, row);
    close(file.fd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(condensing_keeps_every_figure_of_the_summary),
        cmocka_unit_test(condensing_keeps_the_time_and_line_of_the_first_nan),
        cmocka_unit_test(spilling_bounds_memory_and_the_file_keeps_every_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
