/* What the unit tests share: cmocka, seeded random numbers, profiles to work on, and files in memory. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/memory.h"
#include "profile/builder.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

void assert_ok(struct error *error);
/* Destroys the error. */
void assert_fails_with(struct error *error, const char *part_of_message);
void assert_contains(const char *text, const char *part);

void random_seed(uint64_t seed);
uint64_t random_word(void);
uint32_t random_below(size_t bound);

/* A small counted run with round numbers; example.c draws it. */
struct profile *example_profile(void);

/* Adds about `size` rows to every table, of both families, keeping the profile valid. */
void grow_randomly(struct profile *profile, size_t size);
struct profile *random_profile(uint64_t seed, size_t size);

/* Adds a function in no object, with one location and one self cost. The profile has one event. */
location_id add_costly_function(struct profile *profile, const char *name, int64_t cost);

void assert_profiles_equal(const struct profile *left, const struct profile *right);

struct memory_file {
    int fd;
    char path[32];
};

struct memory_file memory_file_create(const void *bytes, size_t size);
/* All of a file, with a NUL after it. The caller frees it; `size` may be NULL. */
char *file_contents(const char *path, size_t *size);
