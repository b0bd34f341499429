#include "analyse/unlike.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static void compare_cpus(struct diff *diff) {
    const char *first = NULL;
    for (enum side side = OLD; side < SIDES; side++) {
        array_for_each (run, &diff->profiles[side]->runs) {
            const char *cpu = profile_text(diff->profiles[side], run->cpu);
            if (*cpu && first && strcmp(first, cpu) != 0) {
                array_push(&diff->warnings, must_asprintf("the CPUs differ (%s and %s), which changes times and the "
                                                          "code that libraries choose",
                                                          first, cpu));
                return;
            }
            first = *cpu ? cpu : first;
        }
    }
}

static bool is_system_library(const char *path) {
    static const char *const folders[] = {"/lib", "/usr/", "/opt/", "/nix/store/", "/gnu/store/"};
    for (size_t i = 0; i < LENGTH_OF(folders); i++)
        if (strncmp(path, folders[i], strlen(folders[i])) == 0)
            return strstr(basename(path), ".so") != NULL;
    return false;
}

/* With no build id, only a version in the file's name can tell. */
static bool is_same_build(const struct diff *diff, const struct object *old, const struct object *new) {
    if (old->build_id && new->build_id)
        return !strcmp(profile_text(diff->profiles[OLD], old->build_id),
                       profile_text(diff->profiles[NEW], new->build_id));
    return !strcmp(basename(profile_text(diff->profiles[OLD], old->path)),
                   basename(profile_text(diff->profiles[NEW], new->path)));
}

static bool was_replaced(const struct diff *diff, object_id library) {
    const struct profile *old = diff->profiles[OLD], *new = diff->profiles[NEW];
    CLEANUP_FREE char *stem = object_stem(new, library);
    bool replaced = false;
    for (object_id id = 1; id < old->objects.count; id++) {
        CLEANUP_FREE char *old_stem = object_stem(old, id);
        if (strcmp(stem, old_stem) != 0)
            continue;
        if (is_same_build(diff, &old->objects.items[id], &new->objects.items[library]))
            return false;
        replaced = true;
    }
    return replaced;
}

static void compare_libraries(struct diff *diff) {
    const struct profile *new = diff->profiles[NEW];
    CLEANUP_FREE char *list = NULL;
    for (object_id id = 1; id < new->objects.count; id++) {
        const char *path = profile_text(new, new->objects.items[id].path);
        if (is_system_library(path) && was_replaced(diff, id))
            list_add(&list, "%s", basename(path));
    }
    if (list)
        array_push(&diff->warnings, must_asprintf("system libraries differ: %s", list));
}

static void compare_runs(struct diff *diff) {
    size_t old_runs = diff->profiles[OLD]->runs.count - 1, new_runs = diff->profiles[NEW]->runs.count - 1;
    if (old_runs && new_runs && old_runs != new_runs)
        array_push(&diff->warnings,
                   must_asprintf("the profiles sum different numbers of runs: %zu and %zu", old_runs, new_runs));
    for (enum side side = OLD; side < SIDES; side++) {
        array_for_each (run, &diff->profiles[side]->runs) {
            if (run->ending != RUN_KILLED && (run->ending != RUN_EXITED || !run->status))
                continue;
            array_push(&diff->warnings,
                       must_asprintf("the %s run %s %" PRIu32 ", so it may not have done all its work",
                                     side == OLD ? "old" : "new",
                                     run->ending == RUN_KILLED ? "was killed by signal" : "had exit status",
                                     run->status));
            break;
        }
    }
}

void warn_of_unlike_runs(struct diff *diff) {
    compare_cpus(diff);
    compare_libraries(diff);
    compare_runs(diff);
}
