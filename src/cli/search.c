#include "cli/search.h"

#include <string.h>

#include "base/clock.h"

static const char *parse_folder(const struct arguments *arguments) {
    struct stat status;
    if (stat(arguments->value, &status) != 0 || !S_ISDIR(status.st_mode))
        usage_error(arguments, "there is no folder '%s'", arguments->value);
    return arguments->value;
}

static const char *parse_map(const struct arguments *arguments) {
    if (!strchr(arguments->value, '=') || *arguments->value == '=')
        usage_error(arguments, "--source-map needs OLD=NEW, not '%s'", arguments->value);
    return arguments->value;
}

bool search_take_option(struct search_options *search, const struct arguments *arguments, int key) {
    if (key == SOURCE_DIR_KEY)
        array_push(&search->source_dirs, parse_folder(arguments));
    else if (key == SOURCE_MAP_KEY)
        array_push(&search->source_maps, parse_map(arguments));
    else if (key == BINARY_DIR_KEY)
        array_push(&search->binary_dirs, parse_folder(arguments));
    else
        return false;
    return true;
}

int64_t time_of_oldest_file(const struct arguments *arguments) {
    int64_t oldest = 0;
    struct stat status;
    for (char **path = arguments->words; *path; path++)
        if (stat(*path, &status) == 0 && S_ISREG(status.st_mode) &&
            (!oldest || nanoseconds_of(status.st_mtim) < oldest))
            oldest = nanoseconds_of(status.st_mtim);
    return oldest;
}
