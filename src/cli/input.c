#include "cli/input.h"

#include <glob.h>
#include <sys/stat.h>

#include "analyse/derived.h"
#include "analyse/job.h"
#include "base/map.h"
#include "base/memory.h"
#include "cli/messages.h"
#include "formats/read.h"
#include "profile/builder.h"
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

static struct error *check_is_not_output(const char *path, const char *output) {
    struct stat input;
    struct stat replaced;
    if (output && stat(path, &input) == 0 && stat(output, &replaced) == 0 && S_ISREG(input.st_mode) &&
        input.st_dev == replaced.st_dev && input.st_ino == replaced.st_ino)
        return error_create("%s: is also the output, which would replace it", path);
    return NULL;
}

struct error *load_profile(const char *path, const char *output, struct profile **loaded) {
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        CLEANUP_FREE char *folder = must_strdup(path);
        return load_profiles(&(struct arguments){.words = &folder, .word_count = 1}, output, loaded);
    }
    TRY(check_is_not_output(path, output));
    TRY(read_profile(path, loaded));
    job_review_warnings(*loaded, *loaded);
    return NULL;
}

struct error *load_one_of_many(const struct input_file *file, const char *output, struct profile *sum,
                               struct profile **loaded) {
    TRY(check_is_not_output(file->path, output));
    CLEANUP_ERROR struct error *error = read_profile(file->path, loaded);
    if (!error || !file->is_one_of_many)
        return TAKE(error);
    profile_warn(sum, "a file is left out: %s", error->message);
    return NULL;
}

void warn_of_rebuilds(struct profile *sum) {
    CLEANUP_MAP struct map first_by_path = {0};
    for (object_id id = 1; id < sum->objects.count; id++) {
        const struct object *object = &sum->objects.items[id];
        if (!object->path || !object->build_id || map_get_or_set(&first_by_path, object->path, id) == id)
            continue;
        profile_warn(sum, "the runs used different builds of %s, whose functions stay apart",
                     profile_text(sum, object->path));
    }
}

void print_warnings_of_sum(struct profile *sum, const struct profile *roll) {
    job_review_warnings(sum, roll);
    array_for_each (warning, &sum->warnings)
        print_message("warning: %s", profile_text(sum, warning->text));
}

static struct error *add_profile(struct profile **sum, struct profile *addend) {
    CLEANUP_PROFILE struct profile *owned = addend;
    if (*sum && owned)
        return profile_merge(*sum, owned);
    if (owned)
        *sum = TAKE(owned);
    return NULL;
}

struct error *load_inputs(const struct arguments *arguments, const char *output, struct gmon *gmon,
                          struct profile **sum) {
    CLEANUP_INPUT_FILES struct input_files files;
    TRY(input_files_init(&files, arguments->words, arguments->word_count));
    const struct input_file *executable = NULL;
    array_for_each (file, &files.list) {
        TRY(check_is_not_output(file->path, output));
        if (!executable && arguments->word_count > 1 && is_executable_file(file->path))
            executable = file;
    }
    if (executable)
        TRY(gmon_open_executable(gmon, executable->path));
    CLEANUP_PROFILE struct profile *left_out = profile_create();
    array_for_each (file, &files.list) {
        struct profile *addend = NULL;
        if (file != executable)
            TRY(file->is_one_of_many && !executable ? load_one_of_many(file, output, left_out, &addend)
                                                    : read_profile_or_gmon(file->path, gmon, &addend));
        TRY(error_wrap(add_profile(sum, addend), "%s", file->path));
    }
    if (left_out->warnings.count && !*sum)
        return error_create("none of the files could be read; %s",
                            profile_text(left_out, left_out->warnings.items->text));
    if (left_out->warnings.count)
        TRY(profile_merge(*sum, left_out));
    return *sum && files.list.count > 1 ? error_wrap(profile_validate(*sum), "cannot sum the files") : NULL;
}

static struct error *load_newest(const char *output, struct profile **loaded) {
    CLEANUP_FREE char *newest = find_newest();
    if (!newest)
        return error_create("no *.tacho file in this folder: name one, or make one with 'tacho record COMMAND'");
    TRY(load_profile(newest, output, loaded));
    CLEANUP_JOB struct job job;
    job_init(&job, *loaded);
    if (job.ranks.count == 1 && job.size != 1)
        print_message("%s, the newest file, is only rank %u: name the folder, '.', for all", newest, *job.ranks.items);
    return NULL;
}

struct error *load_profiles(const struct arguments *arguments, const char *output, struct profile **loaded) {
    if (arguments->word_count == 0)
        return load_newest(output, loaded);
    CLEANUP_PROFILE struct profile *sum = NULL;
    CLEANUP_GMON struct gmon gmon = {0};
    TRY(load_inputs(arguments, output, &gmon, &sum));
    if (gmon.file_count) {
        struct profile *addend = NULL;
        TRY(gmon_to_profile(&gmon, &addend));
        TRY(error_wrap(add_profile(&sum, addend) ?: profile_validate(sum), "cannot sum the files"));
    }
    job_review_warnings(sum, sum);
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
