#include "base/text.h"
#include "support.h"

static void assert_text(char *text, const char *wanted) {
    assert_string_equal(text, wanted);
    free(text);
}

TEST(errors_keep_their_cause) {
    struct error *error = error_wrap(error_from_errno(28, "write %d", 1), "file %s", "x");
    assert_string_equal(error->message, "file x: write 1: No space left on device");
    assert_int_equal(error->errnum, 28);
    error_destroy(error);
    assert_null(error_wrap(NULL, "nothing"));
}

TEST(an_array_can_push_its_own_item_while_it_grows) {
    CLEANUP_ARRAY ARRAY(int) numbers = {0};
    array_push(&numbers, 0);
    for (size_t i = 1; i < 1000; i++)
        assert_int_equal(array_push(&numbers, numbers.items[i - 1] + 1), i);
    array_resize(&numbers, 2000);
    int sum = 0;
    array_for_each (number, &numbers)
        sum += *number;
    assert_int_equal(sum, 999 * 1000 / 2);
}

TEST(the_map_agrees_with_an_array) {
    enum { KEYS = 4096 };
    static uint32_t truth[KEYS];
    memset(truth, 0xff, sizeof truth);
    CLEANUP_MAP struct map map = {0};
    random_seed(1);
    for (uint32_t step = 0; step < 4 * KEYS; step++) {
        uint32_t index = random_below(KEYS);
        uint64_t key = (uint64_t)index << 52;
        assert_int_equal(map_get(&map, key), truth[index]);
        if (step % 2)
            map_set(&map, key, truth[index] = step);
        else if (truth[index] == MAP_MISSING)
            truth[index] = step;
        assert_int_equal(map_get_or_set(&map, key, step), truth[index]);
    }
}

TEST(equal_strings_get_one_id) {
    CLEANUP_INTERNER struct interner interner = {0};
    for (uint32_t i = 0; i < 6000; i++) {
        CLEANUP_FREE char *text = must_asprintf("a long enough name %u", i % 3000);
        assert_int_equal(interner_add(&interner, text, strlen(text)), i % 3000);
        assert_string_equal(interner_text(&interner, i % 3000), text);
    }
}

TEST(unsafe_bytes_are_escaped) {
    assert_text(text_printable("a\033[2J\n\x7f"), "a\\x1b[2J\\x0a\\x7f");
    assert_text(text_printable("größe 関数"), "größe 関数");
    assert_text(text_printable("\xc2\x9b"), "\\xc2\\x9b");
    assert_text(text_printable((char[]){'\xe2', '\x80', '\xae', 0}), "\\xe2\\x80\\xae");
    assert_text(text_valid_utf8("\n\xff\xc3"), "\n\\xff\\xc3");
    assert_text(text_valid_utf8("\xed\xa0\x80\xf4\x90\x80\x80\xc0\x80"),
                "\\xed\\xa0\\x80\\xf4\\x90\\x80\\x80\\xc0\\x80");
}

TEST(shortened_text_fits) {
    assert_int_equal(text_width("ö関"), 3);
    assert_text(text_shorten("abcdefghijklmnop", 12), "abcdef...nop");
    for (size_t width = 0; width < 20; width++) {
        CLEANUP_FREE char *text = text_shorten("関数a関数b関数関数ö", width);
        assert_true(text_width(text) <= width);
        assert_text(text_valid_utf8(text), text);
    }
}

TEST(a_shell_reads_quoted_words_back) {
    char *words[] = {"printf", "[%s]", "", "a b", "it's", "$HOME*~", "\n'\\\377a", NULL};
    CLEANUP_FREE char *line = shell_join(words);
    assert_text(text_printable(line), line);
    setenv("LINE", line, true);
    FILE *shell = popen("bash -c \"$LINE\"", "r");
    char output[64] = {0};
    assert_true(fread(output, 1, sizeof output - 1, shell) > 0);
    assert_int_equal(pclose(shell), 0);
    assert_string_equal(output, "[][a b][it's][$HOME*~][\n'\\\377a]");
    assert_text(shell_quote("dir/a-1.tacho"), "dir/a-1.tacho");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_keep_their_cause),
        cmocka_unit_test(an_array_can_push_its_own_item_while_it_grows),
        cmocka_unit_test(the_map_agrees_with_an_array),
        cmocka_unit_test(equal_strings_get_one_id),
        cmocka_unit_test(unsafe_bytes_are_escaped),
        cmocka_unit_test(shortened_text_fits),
        cmocka_unit_test(a_shell_reads_quoted_words_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
