#include "base/text.h"
#include "present/shorten.h"
#include "support.h"

static void check(const char *name, const char *wanted) {
    CLEANUP_FREE char *shortened = shorten_name(name, strlen(wanted));
    assert_string_equal(shortened, wanted);
}

TEST(what_says_least_goes_first) {
    const char *name = "void app::mesh::Grid<std::pair<double, double>>::refine<Policy>(std::vector<double> const&)";
    check(name, name);
    check(name, "void app::mesh::Grid<std::pair<...>>::refine<Policy>(std::vector<double> const&)");
    check(name, "void app::mesh::Grid<...>::refine<...>(std::vector<...> const&)");
    check(name, "void app::mesh::Grid<...>::refine<...>(...)");
    check(name, "app::mesh::Grid<...>::refine<...>(...)");
    check(name, "...Grid<...>::refine<...>(...)");
    check(name, "...Grid::refine");
}

TEST(signs_and_other_languages_are_not_brackets) {
    check("operator<<(std::ostream&, Matrix const&)", "operator<<(...)");
    check("Less::operator()(Node const*, Node const*) const", "Less::operator()(...) const");
    check("Pointer<Node const>::operator->() const", "Pointer<...>::operator->() const");
    check("(anonymous namespace)::walk(Node const*)", "(anonymous namespace)::walk(...)");
    check("<Vec<Element> as Drop>::drop", "<Vec<...> as Drop>::drop");
    check("  < outer::inner::Class::method(double, double)", "  < ...Class::method(...)");
}

TEST(any_text_fits) {
    static const char *const pieces[] = {"<", ">", "(", ")", "::", " ", "operator", "name", "->", "{", "語"};
    for (uint64_t seed = 0; seed < 3000; seed++) {
        random_seed(seed);
        char name[512] = "";
        char *end = name;
        for (size_t count = random_below(40); count > 0; count--)
            end = stpcpy(end, pieces[random_below(LENGTH_OF(pieces))]);
        size_t width = random_below(60);
        CLEANUP_FREE char *shortened = shorten_name(name, width);
        assert_true(text_width(shortened) <= width);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_says_least_goes_first),
        cmocka_unit_test(signs_and_other_languages_are_not_brackets),
        cmocka_unit_test(any_text_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
