/* Where to look for the sources and binaries that a profile names. A profile can name any path, so nothing but a
 * regular file is ever opened. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "profile/profile.h"
#include "resolve/download.h"

#define CLEANUP_SEARCH CLEANUP(search_deinit)

/* The strings are borrowed. All zeros looks only where the profile says. */
struct search_options {
    ARRAY(const char *) source_dirs;
    ARRAY(const char *) source_maps; /* each is "OLD=NEW" */
    ARRAY(const char *) binary_dirs;
    int64_t profile_time; /* stands for the time of a run that has none; 0 if unknown */
};

void search_options_deinit(struct search_options *options);

/* When the first run began, in nanoseconds since 1970; 0 if unknown. */
int64_t time_of_run(const struct profile *profile, const struct search_options *options);

/* The search for one file: the paths to try, and an account of those that failed. */
struct search {
    text_list paths;
    ARRAY(const char *) folders;
    text_list failures;
};

void search_deinit(struct search *search);

/* Adds FOLDER/a/b/c, FOLDER/b/c and FOLDER/c for the path /a/b/c, as far as they exist. */
void search_add_folder(struct search *search, const char *folder, const char *path);

/* Takes over an error that names the place and the cause. Returns whether it was NULL. */
bool search_succeeds(struct search *search, struct error *error);

/* Asks debuginfod, where there are servers. The caller frees the path; NULL if the file did not come. */
char *search_download(struct search *search, enum download_kind kind, const char *build_id, const char *source);

/* Every failure and folder, and then the advice. The caller frees it. */
char *search_account(const struct search *search, const char *advice);

MUST_CHECK struct error *open_regular_file(const char *path, struct stat *status, int *fd);
