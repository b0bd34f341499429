#include "collect/exact/geometry.h"
#include "profile/builder.h"
#include "support.h"

TEST(an_option_overrides_one_fixed_cache_and_all_are_recorded) {
    static const struct {
        const char *name;
        uint64_t size, ways, line;
    } expected[] = {{"I1", 32 << 10, 8, 64}, {"D1", 32 << 10, 8, 64}, {"LL", 3 << 20, 4, 128}};
    CLEANUP_PROFILE struct profile *profile = profile_create();
    struct engine_geometry caches[ENGINE_CACHES] = {0};
    assert_ok(geometry_parse(ENGINE_LL, "3M,4,128", &caches[ENGINE_LL]));
    geometry_complete(caches, true, profile, profile_add_run(profile, (struct run){0}));
    assert_int_equal(caches[ENGINE_LL].sets, 6144);
    assert_int_equal(profile->warnings.count, 0);
    assert_int_equal(profile->caches.count, LENGTH_OF(expected));
    for (size_t i = 0; i < LENGTH_OF(expected); i++) {
        const struct cache *cache = &profile->caches.items[i];
        assert_string_equal(profile_text(profile, cache->name), expected[i].name);
        assert_int_equal(cache->size, expected[i].size);
        assert_int_equal(cache->ways, expected[i].ways);
        assert_int_equal(cache->line, expected[i].line);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_option_overrides_one_fixed_cache_and_all_are_recorded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
