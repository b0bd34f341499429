#include "support.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "profile/schema.h"

void assert_ok(struct error *error) {
    if (error)
        fail_msg("%s", error->message);
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("no \"%s\" in:\n%s", part, text);
}

void assert_fails_with(struct error *error, const char *part_of_message) {
    assert_contains(error ? error->message : "(no error)", part_of_message);
    error_destroy(error);
}

location_id add_costly_function(struct profile *profile, const char *name, int64_t cost) {
    struct function function = {.name = profile_string(profile, name), .address = 0x100 * profile->functions.count};
    struct location location = {.address = function.address, .function = profile_intern_function(profile, function)};
    location_id id = profile_add_location(profile, location);
    profile_add_self_cost(profile, (struct self_cost){.location = id}, &cost);
    profile_add_function_total(profile, (struct function_total){.function = location.function}, &cost);
    return id;
}

static void assert_tables_equal(const struct table *table, const struct profile *left, const struct profile *right) {
    assert_int_equal(table_rows(table, left)->count, table_rows(table, right)->count);
    for (size_t row = 0; row < table_rows(table, left)->count; row++) {
        for_each_column (column, table)
            assert_int_equal(column_get(column, table_row(table, left, row)),
                             column_get(column, table_row(table, right, row)));
        for (event_id event = 0; table->costs_offset && event < left->events.count; event++)
            assert_int_equal(cost_at(table_costs(table, left), event, row),
                             cost_at(table_costs(table, right), event, row));
    }
}

void assert_profiles_equal(const struct profile *left, const struct profile *right) {
    assert_int_equal(left->strings.entries.count, right->strings.entries.count);
    for (string_id id = 0; id < left->strings.entries.count; id++)
        assert_string_equal(profile_text(left, id), profile_text(right, id));
    for_each_table (table)
        assert_tables_equal(table, left, right);
}

struct memory_file memory_file_create(const void *bytes, size_t size) {
    struct memory_file file = {.fd = memfd_create("test", 0)};
    assert_int_equal(write(file.fd, bytes, size), size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

char *file_contents(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    struct stat status;
    assert_int_equal(fstat(fileno(file), &status), 0);
    char *bytes = must_calloc(status.st_size + 1, 1);
    assert_int_equal(fread(bytes, 1, status.st_size, file), status.st_size);
    fclose(file);
    if (size)
        *size = status.st_size;
    return bytes;
}
