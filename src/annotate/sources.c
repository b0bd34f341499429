#include "annotate/sources.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

enum { TAB_WIDTH = 8 };

void sources_init(struct sources *sources, const struct profile *profile, const struct search_options *options) {
    *sources = (struct sources){.profile = profile, .options = options};
}

void sources_deinit(struct sources *sources) {
    array_for_each (source, &sources->all) {
        free((*source)->path);
        free((*source)->problem);
        free((*source)->text);
        array_deinit(&(*source)->lines);
        free(*source);
    }
    array_deinit(&sources->all);
    interner_deinit(&sources->paths);
}

/* As compilers count them, a line ends with LF, CRLF or CR. */
static void split_lines(struct source *source) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *line = source->text;
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    while (*line) {
        array_push(&source->lines, line);
        char *end = line + strcspn(line, "\r\n");
        line = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
        *end = '\0';
    }
}

/* No more is read than the file's size, so the endless files of /proc are empty. */
static struct error *read_source(struct source *source, const char *path, struct stat *status) {
    CLEANUP_CLOSE int fd = -1;
    TRY(open_regular_file(path, status, &fd));
    if (status->st_size > SOURCE_MAX_BYTES)
        return error_create("%s: larger than the limit of %d MiB", path, SOURCE_MAX_BYTES >> 20);
    CLEANUP_FREE char *text = must_calloc(status->st_size + 1, 1);
    ssize_t size = status->st_size ? read(fd, text, status->st_size) : 0;
    if (size < 0)
        return error_from_errno(errno, "%s", path);
    if (memchr(text, '\0', size))
        return error_create("%s: holds NUL bytes, so it is UTF-16 or not text", path);
    source->text = TAKE(text);
    source->path = must_strdup(path);
    split_lines(source);
    return NULL;
}

/* What makes a file of this age doubtful, or NULL. */
static const char *doubt_about(const struct sources *sources, object_id object, const struct stat *status) {
    int64_t modified = nanoseconds_of(status->st_mtim);
    int64_t run = time_of_run(sources->profile, sources->options);
    int64_t build = sources->profile->objects.items[object].modified;
    if (run && modified > run)
        return "was modified after the run";
    return build && modified > build ? "is newer than the binary that ran" : NULL;
}

/* OLD matches whole names at the start of the path. */
static void add_mapped_path(struct search *search, const char *map, const char *path) {
    size_t length = strcspn(map, "=");
    const char *replacement = map + length + (map[length] == '=');
    while (length && map[length - 1] == '/')
        length--;
    if (strncmp(path, map, length) == 0 && (path[length] == '/' || !path[length]))
        array_push(&search->paths, must_asprintf("%s%s", *replacement ? replacement : ".", path + length));
}

/* A folder may hold another file of the same name, so the recorded path comes first unless its file has changed. */
static void add_paths(const struct sources *sources, struct search *search, const char *path, object_id object) {
    array_for_each (map, &sources->options->source_maps)
        add_mapped_path(search, *map, path);
    struct stat status;
    bool has_changed = stat(path, &status) == 0 && doubt_about(sources, object, &status);
    if (!has_changed)
        array_push(&search->paths, must_strdup(path));
    array_for_each (folder, &sources->options->source_dirs)
        search_add_folder(search, *folder, path);
    if (has_changed)
        array_push(&search->paths, must_strdup(path));
}

static void find_source(const struct sources *sources, struct source *source, const char *path, object_id object) {
    CLEANUP_SEARCH struct search search = {0};
    add_paths(sources, &search, path, object);
    struct stat status = {0};
    array_for_each (candidate, &search.paths) {
        if (!search_succeeds(&search, read_source(source, *candidate, &status)))
            continue;
        const char *doubt = doubt_about(sources, object, &status);
        if (doubt)
            source->problem = must_asprintf("%s %s, so costs may be beside the wrong lines", *candidate, doubt);
        return;
    }
    const char *build_id = profile_text(sources->profile, sources->profile->objects.items[object].build_id);
    CLEANUP_FREE char *downloaded = *path == '/' ? search_download(&search, DOWNLOAD_SOURCE, build_id, path) : NULL;
    if (!downloaded || !search_succeeds(&search, read_source(source, downloaded, &status)))
        source->problem = search_account(&search, "try --source-dir DIR or --source-map OLD=NEW");
}

const struct source *sources_get(struct sources *sources, const char *path, object_id object) {
    uint32_t index = interner_add(&sources->paths, path, strlen(path));
    if (index == sources->all.count) {
        array_push(&sources->all, must_calloc(1, sizeof(struct source)));
        find_source(sources, sources->all.items[index], path, object);
    }
    return sources->all.items[index];
}

char *source_line_printable(const struct source *source, uint32_t number) {
    CLEANUP_FREE char *bytes = must_strdup(source_line(source, number) ?: "");
    ARRAY(char) text = {0};
    size_t column = 0;
    for (char *rest = bytes; rest;) {
        CLEANUP_FREE char *piece = text_printable(strsep(&rest, "\t"));
        for (const char *byte = piece; *byte; byte++)
            array_push(&text, *byte);
        column += text_width(piece);
        do
            array_push(&text, ' ');
        while (++column % TAB_WIDTH);
    }
    while (text.count && text.items[text.count - 1] == ' ')
        text.count--;
    array_push(&text, '\0');
    return text.items;
}
