/* The files that a reading command's words name. A folder stands for its *.tacho files. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

#define CLEANUP_INPUT_FILES CLEANUP(input_files_deinit)

struct input_file {
    char *path;
    bool is_one_of_many; /* in a folder, or named as a rank's: the others are of use without it */
};

struct input_files {
    ARRAY(struct input_file) list;
};

MUST_CHECK struct error *input_files_init(struct input_files *files, char *const *words, int count);
void input_files_deinit(struct input_files *files);
