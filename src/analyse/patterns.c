#include "analyse/patterns.h"

#include <fnmatch.h>
#include <string.h>

#include "analyse/labels.h"

static bool name_matches(const char *name, const char *pattern) {
    size_t length = strlen(pattern);
    if (length && strncmp(name, pattern, length) == 0 && (name[length] == '\0' || name[length] == '('))
        return true;
    return fnmatch(pattern, name, 0) == 0;
}

bool function_matches(const struct profile *profile, function_id function, const char *pattern) {
    string_id symbol = profile->functions.items[function].symbol;
    return name_matches(function_name(profile, function), pattern) ||
           (symbol && name_matches(profile_text(profile, symbol), pattern));
}

struct error *match_functions(const struct profile *profile, const char *pattern, bool *matched) {
    bool found = false;
    for (function_id id = 0; id < profile->functions.count; id++)
        if (function_matches(profile, id, pattern))
            found = matched[id] = true;
    return found ? NULL : error_create("no function in the profile matches '%s'", pattern);
}

static bool path_matches(const char *path, const char *pattern) {
    const char *name = basename(path);
    size_t length = strlen(pattern);
    if (strncmp(name, pattern, length) == 0 &&
        (!name[length] || strncmp(name + length, ".so", 3) == 0 || (name[length] == '.' && strstr(pattern, ".so"))))
        return true;
    return strcmp(path, pattern) == 0 || fnmatch(pattern, path, 0) == 0 || fnmatch(pattern, name, 0) == 0;
}

struct error *match_objects(const struct profile *profile, const char *pattern, bool *matched) {
    bool found = false;
    for (object_id id = 1; id < profile->objects.count; id++)
        if (path_matches(profile_text(profile, profile->objects.items[id].path), pattern))
            found = matched[id] = true;
    if (found)
        return NULL;
    return error_create("no object in the profile matches '%s'; 'tacho report --view objects' lists them", pattern);
}
