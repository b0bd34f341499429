#include "cli/input.h"

#include <glob.h>
#include <sys/stat.h>

#include "analyse/derived.h"
#include "base/memory.h"
#include "formats/read.h"
#include "profile/merge.h"
#include "profile/validate.h"

static int compare_times(struct timespec left, struct timespec right) {
    return COMPARE(left.tv_sec, right.tv_sec) ?: COMPARE(left.tv_nsec, right.tv_nsec);
}

/* NULL if there is none. The caller frees it. */
static char *find_newest(void) {
    CLEANUP(globfree) glob_t matches = {0};
    glob("*.tacho", 0, NULL, &matches);
    const char *newest = NULL;
    struct timespec newest_time = {0};
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        struct stat status;
        if (stat(matches.gl_pathv[i], &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        if (!newest || compare_times(status.st_mtim, newest_time) >= 0) {
            newest = matches.gl_pathv[i];
            newest_time = status.st_mtim;
        }
    }
    return newest ? must_strdup(newest) : NULL;
}

struct error *load_profile(const char *path, const char *output, struct profile **loaded) {
    struct stat input;
    struct stat replaced;
    if (output && stat(path, &input) == 0 && stat(output, &replaced) == 0 && S_ISREG(input.st_mode) &&
        input.st_dev == replaced.st_dev && input.st_ino == replaced.st_ino)
        return error_create("%s: is also the output, which would replace it", path);
    return read_profile(path, loaded);
}

struct error *load_profiles(const struct arguments *arguments, const char *output, struct profile **loaded) {
    if (arguments->word_count == 0) {
        CLEANUP_FREE char *newest = find_newest();
        if (!newest)
            return error_create("no *.tacho file in this folder: name one, or make one with 'tacho record COMMAND'");
        return load_profile(newest, output, loaded);
    }
    CLEANUP_PROFILE struct profile *sum = NULL;
    TRY(load_profile(arguments->words[0], output, &sum));
    for (int i = 1; i < arguments->word_count; i++) {
        CLEANUP_PROFILE struct profile *addend = NULL;
        TRY(load_profile(arguments->words[i], output, &addend));
        TRY(error_wrap(profile_merge(sum, addend), "%s", arguments->words[i]));
    }
    if (arguments->word_count > 1)
        TRY(error_wrap(profile_validate(sum), "cannot sum the files"));
    *loaded = TAKE(sum);
    return NULL;
}

struct error *choose_event(struct profile *profile, const char *name, event_id *chosen) {
    TRY(derive_event(profile, name));
    if (profile_find_event(profile, name, chosen))
        return NULL;
    CLEANUP_FREE char *known = NULL;
    array_for_each (event, &profile->events) {
        CLEANUP_FREE char *before = known;
        known = must_asprintf("%s %s", before ?: "", profile_text(profile, event->name));
    }
    for (const char *const *derived = derived_event_names; *derived; derived++) {
        if (can_derive_event(profile, *derived)) {
            CLEANUP_FREE char *before = known;
            known = must_asprintf("%s %s", before, *derived);
        }
    }
    return error_create("the profile has no event '%s'; it has%s", name, known ?: " none");
}
