#include "annotate/search.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

void search_options_deinit(struct search_options *options) {
    array_deinit(&options->source_dirs);
    array_deinit(&options->source_maps);
    array_deinit(&options->binary_dirs);
}

int64_t time_of_run(const struct profile *profile, const struct search_options *options) {
    int64_t first = 0;
    array_for_each (run, &profile->runs)
        if (run->start_time && (!first || run->start_time < first))
            first = run->start_time;
    return first ?: options->profile_time;
}

void search_deinit(struct search *search) {
    text_list_deinit(&search->paths);
    array_deinit(&search->folders);
    text_list_deinit(&search->failures);
}

void search_add_folder(struct search *search, const char *folder, const char *path) {
    size_t count_before = search->paths.count;
    for (const char *tail = strlen(path) < PATH_MAX ? path : ""; *tail; tail = strchrnul(tail, '/')) {
        tail += strspn(tail, "/");
        CLEANUP_FREE char *candidate = must_asprintf("%s/%s", folder, tail);
        if (access(candidate, F_OK) == 0)
            array_push(&search->paths, TAKE(candidate));
    }
    if (search->paths.count == count_before)
        array_push(&search->folders, folder);
}

bool search_succeeds(struct search *search, struct error *error) {
    if (!error)
        return true;
    array_push(&search->failures, must_strdup(error->message));
    error_destroy(error);
    return false;
}

char *search_download(struct search *search, enum download_kind kind, const char *build_id, const char *source) {
    CLEANUP_DOWNLOAD struct download *download = download_start(kind, build_id, source);
    const char *path = NULL;
    return download && search_succeeds(search, download_finish(download, &path)) ? must_strdup(path) : NULL;
}

char *search_account(const struct search *search, const char *advice) {
    char *text = NULL;
    size_t length = 0;
    FILE *stream = allocated(open_memstream(&text, &length));
    array_for_each (failure, &search->failures)
        fprintf(stream, "%s; ", *failure);
    array_for_each (folder, &search->folders)
        fprintf(stream, "not under %s; ", *folder);
    fputs(advice, stream);
    if (fclose(stream) != 0)
        out_of_memory();
    return text;
}

struct error *open_regular_file(const char *path, struct stat *status, int *fd) {
    /* Merely opening a device can set it to work. */
    if (stat(path, status) != 0)
        return error_from_errno(errno, "%s", path);
    if (!S_ISREG(status->st_mode))
        return error_create("%s: not a regular file", path);
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return *fd < 0 ? error_from_errno(errno, "%s", path) : NULL;
}
