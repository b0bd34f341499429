#include "formats/import/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"

enum {
    MEBIBYTE = 1 << 20,
    CHUNK = 256 << 10,
    MAX_LINE_MEBIBYTES = 16,
    MAX_WHOLE_MEBIBYTES = 1024,
    /* Real profiles shrink 5 to 50 times, and gzip cannot do much better than 1000. */
    MAX_EXPANSION = 500,
    ANY_EXPANSION_MEBIBYTES = 128,
};

struct error *source_open(struct source *source, const char *path) {
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_create("%s", strerror(errno));
    *source = (struct source){.file = allocated(gzdopen(fd, "rb"))};
    gzbuffer(source->file, CHUNK / 4);
    return NULL;
}

void source_deinit(struct source *source) {
    if (source->file)
        gzclose(source->file);
    array_deinit(&source->buffer);
}

static struct error *check_read(struct source *source, int errnum) {
    int status;
    gzerror(source->file, &status);
    if (status == Z_ERRNO)
        return errnum == EISDIR ? error_create("is a folder, not a profile") : error_from_errno(errnum, "cannot read");
    if (status != Z_OK && status != Z_BUF_ERROR)
        return error_create("is damaged: its gzip data is wrong after byte %" PRIu64 " of its content",
                            source->bytes_read);
    source->gzip_is_cut |= status == Z_BUF_ERROR;
    if (source->bytes_read <= (uint64_t)ANY_EXPANSION_MEBIBYTES * MEBIBYTE || gzdirect(source->file))
        return NULL;
    /* zlib has no offset in a pipe. */
    int64_t packed = gzoffset(source->file);
    if (packed > 0 && source->bytes_read / MAX_EXPANSION > (uint64_t)packed)
        return error_create("expands past the limit of %d times its size; if that is right, gunzip it first",
                            MAX_EXPANSION);
    return NULL;
}

struct error *source_fill(struct source *source) {
    size_t kept = source->buffer.count - source->position;
    array_reserve(&source->buffer, kept + CHUNK + 1);
    if (source->position)
        memmove(source->buffer.items, source->buffer.items + source->position, kept);
    int result = gzread(source->file, source->buffer.items + kept, CHUNK);
    size_t got = result < 0 ? 0 : result;
    source->position = 0;
    source->buffer.count = kept + got;
    source->buffer.items[kept + got] = '\0';
    source->bytes_read += got;
    source->at_end = got < CHUNK;
    return check_read(source, errno);
}

struct error *source_fill_whole(struct source *source) {
    while (!source->at_end) {
        if (source->buffer.count > (size_t)MAX_WHOLE_MEBIBYTES * MEBIBYTE)
            return error_create("is larger than the limit of %d MiB for its format", MAX_WHOLE_MEBIBYTES);
        TRY(source_fill(source));
    }
    if (source->gzip_is_cut)
        return error_create("is cut short: its gzip data stops at byte %" PRIu64 " of its content", source->bytes_read);
    return NULL;
}

/* For a line that does not end inside the buffer. */
static struct error *find_distant_end(struct source *source, char **end) {
    while (**end != '\n') {
        size_t length = *end - (source->buffer.items + source->position);
        if (*end != source->buffer.items + source->buffer.count)
            return error_create("line %" PRIu64 ": it holds a NUL byte, so the file is damaged",
                                source->line_number + 1);
        if (length > (size_t)MAX_LINE_MEBIBYTES * MEBIBYTE)
            return error_create("line %" PRIu64 ": it is longer than the limit of %d MiB", source->line_number + 1,
                                MAX_LINE_MEBIBYTES);
        if (source->at_end)
            break;
        TRY(source_fill(source));
        *end = strchrnul(source->buffer.items + length, '\n');
    }
    return NULL;
}

struct error *source_next_line(struct source *source, char **line) {
    char *end = strchrnul(source->buffer.items + source->position, '\n');
    if (*end != '\n')
        TRY(find_distant_end(source, &end));
    char *start = source->buffer.items + source->position;
    bool ended = *end == '\n';
    *line = NULL;
    if (!ended && (start == end || source->gzip_is_cut))
        return NULL;
    source->line_is_unended = !ended;
    source->line_number++;
    source->position = end + ended - source->buffer.items;
    while (end > start && (end[-1] == '\r' || end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    *line = start;
    return NULL;
}
