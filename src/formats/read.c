#include "formats/read.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/import/import.h"
#include "formats/import/scan.h"
#include "store/reader.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NOT_A_PROFILE "is not a profile that tacho reads (.tacho, callgrind, pprof, folded stacks or perf script text)"

/* Files that users bring, and that need one step before tacho can read them. */
static const struct {
    const char *magic;
    const char *what;
    const char *converter;
} near_misses[] = {
    {"PERFILE2", "a perf.data file", "perf script -i"},
    {"2ELIFREP", "a perf.data file", "perf script -i"},
    {"PERFFILE", "a perf.data file", "perf script -i"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd", "zstd -dc"},
    {"\3757zXZ", "compressed with xz", "xz -dc"},
    {"BZh91AY", "compressed with bzip2", "bzip2 -dc"},
    {"\x1f\x8b", "gzipped twice", "gzip -dc"},
    {"PK\3\4", "a zip archive", "unzip -p"},
    {"\xff\xfe", "UTF-16 text", "iconv -f UTF-16 -t UTF-8"},
    {"\xfe\xff", "UTF-16 text", "iconv -f UTF-16 -t UTF-8"},
};

static const struct {
    bool (*recognise)(const char *line);
    struct error *(*read)(struct import *import);
} text_formats[] = {
    {callgrind_recognise, callgrind_read},
    {perf_script_recognise, perf_script_read},
    {folded_recognise, folded_read},
};

static struct error *refuse_near_miss(const char *path, const char *head) {
    for (size_t i = 0; i < LENGTH_OF(near_misses); i++) {
        if (starts_with(head, near_misses[i].magic)) {
            CLEANUP_FREE char *quoted = shell_quote(path);
            return error_create("is %s; convert it with: %s %s > profile.txt", near_misses[i].what,
                                near_misses[i].converter, quoted);
        }
    }
    return NULL;
}

/* These come from `perf script --header`. */
static void take_opening_comment(struct import *import, const char *comment) {
    struct run *run = import_run(import);
    if (scan_text(&comment, "# hostname : "))
        run->host = profile_string(import->profile, comment);
    else if (scan_text(&comment, "# cpudesc : "))
        run->cpu = profile_string(import->profile, comment);
    else if (scan_text(&comment, "# cmdline : "))
        run->command = profile_string(import->profile, comment);
}

static struct error *find_first_line(struct import *import) {
    for (;;) {
        TRY(source_next_line(&import->source, &import->line));
        if (!import->line && import->source.gzip_is_cut)
            return error_create("is cut short: its gzip data stops in line %" PRIu64, import->source.line_number + 1);
        if (!import->line)
            return error_create("is empty%s", import->source.line_number ? ", but for blank lines and comments" : "");
        if (strchr(import->line, '\r'))
            return error_create("line %" PRIu64 ": lines end with CR alone; convert them with tr '\\r' '\\n'",
                                import->source.line_number);
        const char *text = skip_blanks(import->line);
        if (*text == '#' && (is_blank(text[1]) || !folded_recognise(text)))
            take_opening_comment(import, text);
        else if (*text)
            return NULL;
    }
}

static struct error *read_foreign(struct import *import, const char *path) {
    struct source *source = &import->source;
    const char *head = source->buffer.items;
    TRY(refuse_near_miss(path, head));
    if (pprof_recognise((const uint8_t *)head, source->buffer.count))
        return pprof_read(import);
    if (strchrnul(head, '\n') < head + source->buffer.count && !*strchrnul(head, '\n'))
        return error_create(NOT_A_PROFILE);
    if (starts_with(head, BYTE_ORDER_MARK))
        source->position = strlen(BYTE_ORDER_MARK);
    TRY(find_first_line(import));
    for (size_t i = 0; i < LENGTH_OF(text_formats); i++)
        if (text_formats[i].recognise(import->line))
            return text_formats[i].read(import);
    return error_create(NOT_A_PROFILE ", going by line %" PRIu64, source->line_number);
}

static struct error *read_any(struct import *import, const char *path, struct gmon *gmon) {
    TRY(source_open(&import->source, path));
    if (store_recognise(import->source.file))
        return store_read_from(import->source.file, import->name, &import->profile);
    struct source *source = &import->source;
    TRY(source_fill(source));
    if (gmon_recognise((const uint8_t *)source->buffer.items, source->buffer.count)) {
        TRY(source_fill_whole(source));
        return gmon_add(gmon, import->name, (const uint8_t *)source->buffer.items, source->buffer.count);
    }
    import->profile = profile_create();
    profile_add_run(import->profile, (struct run){0});
    TRY(read_foreign(import, path));
    return profile_validate_sums(import->profile);
}

static struct error *read_named(const char *path, struct statement *statement, struct gmon *gmon,
                                struct profile **loaded) {
    CLEANUP(import_deinit) struct import import = {.name = strcmp(path, "-") == 0 ? "standard input" : path};
    import.statement = statement;
    TRY(error_wrap(read_any(&import, path, gmon), "%s", import.name));
    *loaded = TAKE(import.profile);
    return NULL;
}

struct error *read_profile(const char *path, struct profile **loaded) {
    return read_named(path, NULL, NULL, loaded);
}

struct error *read_profile_or_gmon(const char *path, struct gmon *gmon, struct profile **loaded) {
    return read_named(path, NULL, gmon, loaded);
}

struct error *read_profile_as_stated(const char *path, struct profile **loaded, struct statement *statement) {
    return read_named(path, statement, NULL, loaded);
}
