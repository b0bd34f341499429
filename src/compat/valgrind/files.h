/* Naming and writing files that scripts may read at any moment. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct text {
    char *bytes;
    size_t size;
};

/* Replaces %p, %q{VARIABLE}, %n and %%. */
MUST_CHECK struct error *expand_file_name(const char *pattern, pid_t pid, char **path);

/* A pipe, a device or one of our descriptors, which takes text only at its end. */
bool is_stream(const char *path);

MUST_CHECK struct error *write_text(int fd, const char *path, struct text text);

/* A reader finds the old content or the new, and never a part. */
MUST_CHECK struct error *replace_file(const char *path, struct text text);

/* Keeps so many bytes of the file, or all of a stream, and adds the text. */
MUST_CHECK struct error *extend_file(const char *path, off_t kept, struct text text);

/* Saves the text in the temporary folder, and adds that to the error of a failed write. */
MUST_CHECK struct error *rescue_text(struct error *failure, struct text text);
