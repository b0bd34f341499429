#include <errno.h>
#include <fcntl.h>
#include <zlib.h>
#include <zstd.h>

#include "analyse/flat.h"
#include "analyse/sites.h"
#include "store/format.h"
#include "store/reader.h"
#include "store/writer.h"
#include "support.h"

#define GOLDEN GOLDEN_FOLDER "/format-1.tacho"

/* On an error, *loaded is untouched. */
static struct error *read_bytes(const void *bytes, size_t size, struct profile **loaded) {
    struct memory_file file = memory_file_create(bytes, size);
    struct error *error = store_read(file.path, loaded);
    if (error)
        assert_contains(error->message, file.path);
    close(file.fd);
    return error;
}

static void assert_file_holds(const char *path, const struct profile *wanted) {
    CLEANUP_PROFILE struct profile *loaded = NULL;
    assert_ok(store_read(path, &loaded));
    assert_profiles_equal(loaded, wanted);
}

static void assert_round_trip(const struct profile *profile) {
    struct memory_file file = memory_file_create("", 0);
    CLEANUP_STORE_WRITER struct store_writer *writer = NULL;
    assert_ok(store_writer_create(file.fd, "test", &writer));
    assert_ok(store_writer_finish(writer, profile));
    assert_file_holds(file.path, profile);
    close(file.fd);
}

static const char *last_warning(const struct profile *profile) {
    return profile->warnings.count ? profile_text(profile, profile->warnings.items[profile->warnings.count - 1].text)
                                   : "";
}

TEST(format_1_keeps_opening) {
    CLEANUP_PROFILE struct profile *example = example_profile();
    assert_file_holds(GOLDEN, example);
}

TEST(profiles_of_any_size_round_trip) {
    const size_t sizes[] = {0, 2, 50, STORE_MAX_FRAME_ROWS, 2 * STORE_MAX_FRAME_ROWS + 2};
    for (size_t i = 0; i < LENGTH_OF(sizes); i++) {
        CLEANUP_PROFILE struct profile *profile = random_profile(i, sizes[i]);
        assert_round_trip(profile);
    }
}

TEST(the_longest_strings_round_trip) {
    CLEANUP_PROFILE struct profile *profile = profile_create();
    CLEANUP_FREE char *text = must_calloc(PROFILE_MAX_STRING + 2, 1);
    for (int letter = 'a'; letter < 'f'; letter++) {
        memset(text, letter, PROFILE_MAX_STRING + 1);
        assert_int_equal(strlen(profile_text(profile, profile_string(profile, text))), PROFILE_MAX_STRING);
    }
    assert_round_trip(profile);
}

TEST(appends_carry_growth_and_edits) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        CLEANUP_PROFILE struct profile *profile = random_profile(seed, 4);
        struct memory_file file = memory_file_create("", 0);
        CLEANUP_STORE_WRITER struct store_writer *writer = NULL;
        assert_ok(store_writer_create(file.fd, "test", &writer));
        for (uint32_t step = 0; step < 5; step++) {
            assert_ok(store_writer_append(writer, profile));
            off_t size = lseek(file.fd, 0, SEEK_CUR);
            assert_ok(store_writer_append(writer, profile));
            assert_int_equal(lseek(file.fd, 0, SEEK_CUR), size);

            CLEANUP_PROFILE struct profile *so_far = NULL;
            assert_ok(store_read(file.path, &so_far));
            assert_int_equal(so_far->selves.count, profile->selves.count);
            grow_randomly(profile, random_below(20));
            profile->runs.items[1].status = step;
            profile->threads.items[1 + random_below(profile->threads.count - 1)].count++;
        }
        assert_ok(store_writer_finish(writer, profile));
        assert_file_holds(file.path, profile);
        close(file.fd);
    }
}

TEST(a_file_cut_anywhere_opens_with_a_warning) {
    size_t size;
    CLEANUP_FREE char *bytes = file_contents(GOLDEN, &size);
    size_t rows = 0;
    for (size_t length = 0; length < size; length++) {
        CLEANUP_PROFILE struct profile *loaded = NULL;
        struct error *error = read_bytes(bytes, length, &loaded);
        if (length < sizeof(struct file_header)) {
            assert_fails_with(error, length ? "cut short" : "empty");
            continue;
        }
        assert_ok(error);
        assert_contains(last_warning(loaded), "cut short");
        assert_true(loaded->selves.count + loaded->calls.count >= rows);
        rows = loaded->selves.count + loaded->calls.count;
    }
    assert_int_equal(rows, 8 + 6);
}

TEST(a_damaged_byte_is_refused_or_harmless) {
    CLEANUP_PROFILE struct profile *example = example_profile();
    size_t size;
    CLEANUP_FREE char *bytes = file_contents(GOLDEN, &size);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        bytes[bit / 8] ^= 1 << bit % 8;
        CLEANUP_PROFILE struct profile *loaded = NULL;
        CLEANUP_ERROR struct error *error = read_bytes(bytes, size, &loaded);
        if (!error)
            assert_profiles_equal(loaded, example);
        bytes[bit / 8] ^= 1 << bit % 8;
    }
}

enum { ROOM = 4096 };

struct rewritten {
    char bytes[4 * ROOM];
    size_t size;
};

/* A message's new size. */
typedef size_t message_edit(size_t frame, uint8_t *message, size_t size);

/* The golden file with its messages edited, or dropped if left empty, under sound lengths and checksums. */
static void rewrite(struct rewritten *result, message_edit *edit) {
    size_t size;
    CLEANUP_FREE char *bytes = file_contents(GOLDEN, &size);
    size_t offset = result->size = sizeof(struct file_header);
    memcpy(result->bytes, bytes, offset);
    for (size_t frame = 0; offset < size; frame++) {
        struct frame_header header;
        memcpy(&header, bytes + offset, sizeof header);
        uint8_t message[ROOM];
        size_t length = ZSTD_decompress(message, ROOM, bytes + offset + sizeof header, le32toh(header.length));
        offset += sizeof header + le32toh(header.length);
        length = edit(frame, message, length);
        if (!length)
            continue;
        header.length = htole32(ZSTD_compress(result->bytes + result->size + sizeof header, ROOM, message, length, 1));
        header.inverted_length = ~header.length;
        memcpy(result->bytes + result->size, &header, sizeof header);
        result->size += sizeof header + le32toh(header.length);
    }
}

static size_t scramble(__attribute__((unused)) size_t frame, uint8_t *message, size_t size) {
    if (random_below(12) == 0)
        message[random_below(size)] = random_below(2) ? random_below(8) : random_word();
    return size;
}

TEST(wrong_messages_with_sound_checksums_are_safe) {
    random_seed(7);
    size_t opened = 0;
    for (int round = 0; round < 2000; round++) {
        struct rewritten file;
        rewrite(&file, scramble);
        CLEANUP_PROFILE struct profile *loaded = NULL;
        CLEANUP_ERROR struct error *error = read_bytes(file.bytes, file.size, &loaded);
        if (error)
            continue;
        opened++;
        CLEANUP_FLAT struct flat flat;
        CLEANUP_SITES struct sites sites;
        flat_init(&flat, loaded);
        sites_init(&sites, loaded, SELF_AND_CALLS);
    }
    assert_in_range(opened, 200, 1800);
}

static size_t drop_self_costs(size_t frame, __attribute__((unused)) uint8_t *message, size_t size) {
    return frame == 1 + TABLE_SELVES ? 0 : size;
}

static size_t add_field_100(__attribute__((unused)) size_t frame, uint8_t *message, size_t size) {
    const uint8_t field[] = {0xa0, 0x06, 0x01};
    memcpy(message + size, field, sizeof field);
    return size + sizeof field;
}

TEST(a_lost_frame_and_a_new_field_are_noticed) {
    struct rewritten file;
    CLEANUP_PROFILE struct profile *loaded = NULL;
    rewrite(&file, drop_self_costs);
    assert_fails_with(read_bytes(file.bytes, file.size, &loaded), "came before it");
    rewrite(&file, add_field_100);
    assert_ok(read_bytes(file.bytes, file.size, &loaded));
    assert_contains(last_warning(loaded), "newer tacho");
}

TEST(other_files_are_named_for_what_they_are) {
    struct profile *loaded = NULL;
    assert_fails_with(store_read(GOLDEN_FOLDER, &loaded), "golden: is a folder");
    assert_fails_with(store_read(GOLDEN_FOLDER "/missing", &loaded), "missing: No such file");
    assert_fails_with(read_bytes("hi\n", 3, &loaded), "not a tacho profile");
    assert_fails_with(read_bytes(STORE_MAGIC "\2\0\0\0", 12, &loaded), "newer tacho");
    size_t size;
    CLEANUP_FREE char *bytes = file_contents(GOLDEN, &size);
    assert_fails_with(read_bytes(bytes, size + 1, &loaded), "more data follows");
}

TEST(a_frame_past_the_limit_is_refused) {
    CLEANUP_FREE char *zeros = must_calloc(STORE_MAX_MESSAGE + 1, 1);
    struct {
        struct file_header file;
        struct frame_header frame;
        char packed[ROOM];
    } bomb = {.file = {STORE_MAGIC, htole32(1)}};
    bomb.frame.length = htole32(ZSTD_compress(bomb.packed, ROOM, zeros, STORE_MAX_MESSAGE + 1, 1));
    bomb.frame.inverted_length = ~bomb.frame.length;
    struct profile *loaded = NULL;
    assert_fails_with(read_bytes(&bomb, sizeof bomb, &loaded), "past the limit");
}

TEST(a_gzipped_file_opens) {
    size_t size;
    CLEANUP_FREE char *bytes = file_contents(GOLDEN, &size);
    struct memory_file file = memory_file_create("", 0);
    gzFile packed = gzopen(file.path, "wb");
    assert_int_equal(gzwrite(packed, bytes, size), size);
    assert_int_equal(gzclose(packed), Z_OK);
    CLEANUP_PROFILE struct profile *example = example_profile();
    assert_file_holds(file.path, example);

    assert_int_equal(ftruncate(file.fd, lseek(file.fd, 0, SEEK_END) / 2), 0);
    CLEANUP_PROFILE struct profile *loaded = NULL;
    assert_ok(store_read(file.path, &loaded));
    assert_contains(last_warning(loaded), "cut short");
    close(file.fd);
}

TEST(a_full_disk_is_an_error_with_its_cause) {
    CLEANUP_CLOSE int full = open("/dev/full", O_WRONLY);
    struct memory_file file = memory_file_create("", 0);
    CLEANUP_STORE_WRITER struct store_writer *writer = NULL;
    assert_fails_with(store_writer_create(full, "out.tacho", &writer), "cannot write out.tacho: No space left");
    assert_ok(store_writer_create(file.fd, "out.tacho", &writer));
    dup2(full, file.fd);
    CLEANUP_PROFILE struct profile *example = example_profile();
    CLEANUP_ERROR struct error *error = store_writer_finish(writer, example);
    assert_int_equal(error ? error->errnum : 0, ENOSPC);
    close(file.fd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_1_keeps_opening),
        cmocka_unit_test(profiles_of_any_size_round_trip),
        cmocka_unit_test(the_longest_strings_round_trip),
        cmocka_unit_test(appends_carry_growth_and_edits),
        cmocka_unit_test(a_file_cut_anywhere_opens_with_a_warning),
        cmocka_unit_test(a_damaged_byte_is_refused_or_harmless),
        cmocka_unit_test(wrong_messages_with_sound_checksums_are_safe),
        cmocka_unit_test(a_lost_frame_and_a_new_field_are_noticed),
        cmocka_unit_test(other_files_are_named_for_what_they_are),
        cmocka_unit_test(a_frame_past_the_limit_is_refused),
        cmocka_unit_test(a_gzipped_file_opens),
        cmocka_unit_test(a_full_disk_is_an_error_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
