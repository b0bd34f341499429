#include "cli/files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"

static int is_profile(const struct dirent *entry) {
    return fnmatch("*.tacho", entry->d_name, FNM_PERIOD) == 0;
}

/* From an -o with another extension, or none. */
static bool is_named_as_rank(const char *name) {
    return fnmatch("*.rank[0-9]*", name, FNM_PERIOD) == 0;
}

static int is_rank_file(const struct dirent *entry) {
    return is_named_as_rank(entry->d_name);
}

static struct error *add_folder(struct input_files *files, const char *folder) {
    CLEANUP_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_profile, versionsort);
    if (count == 0)
        count = scandir(folder, &entries, is_rank_file, versionsort);
    if (count < 0)
        return error_from_errno(errno, "%s", folder);
    for (int i = 0; i < count; i++) {
        array_push(&files->list, (struct input_file){must_asprintf("%s/%s", folder, entries[i]->d_name), count > 1});
        free(entries[i]);
    }
    return count ? NULL : error_create("%s: is a directory with no *.tacho file", folder);
}

struct error *input_files_init(struct input_files *files, char *const *words, int count) {
    *files = (struct input_files){0};
    for (int i = 0; i < count; i++) {
        struct stat status;
        if (stat(words[i], &status) == 0 && S_ISDIR(status.st_mode))
            TRY(add_folder(files, words[i]));
        else
            array_push(&files->list,
                       (struct input_file){must_strdup(words[i]), count > 1 && is_named_as_rank(basename(words[i]))});
    }
    return NULL;
}

void input_files_deinit(struct input_files *files) {
    array_for_each (file, &files->list)
        free(file->path);
    array_deinit(&files->list);
}
