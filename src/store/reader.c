#include "store/reader.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <zstd.h>

#include "base/memory.h"
#include "profile/builder.h"
#include "profile/validate.h"
#include "store/decode.h"

enum { MAX_GIBIBYTES = 8, GIBIBYTE = 1 << 30 };

enum progress { READING, FINISHED, CUT };

struct reader {
    const char *path;
    gzFile file;
    ZSTD_DCtx *decompressor;
    ARRAY(uint8_t) packed;
    ARRAY(uint8_t) message;
    uint64_t frames;
    uint64_t message_bytes;
    enum progress progress;
    bool passed_over_fields;
    struct profile *profile;
};

static void reader_deinit(struct reader *reader) {
    ZSTD_freeDCtx(reader->decompressor);
    array_deinit(&reader->packed);
    array_deinit(&reader->message);
    profile_destroy(reader->profile);
}

/* Gets fewer bytes than `size` only where the file ends. */
static struct error *read_bytes(struct reader *reader, void *buffer, size_t size, size_t *got) {
    int result = gzread(reader->file, buffer, size);
    int errnum = errno;
    *got = result < 0 ? 0 : result;
    int status;
    gzerror(reader->file, &status);
    if (status == Z_ERRNO)
        return errnum == EISDIR ? error_create("is a folder, not a profile") : error_from_errno(errnum, "cannot read");
    if (status != Z_OK && status != Z_BUF_ERROR)
        return error_create("is damaged: its gzip data is wrong");
    return NULL;
}

static struct error *read_file_header(struct reader *reader) {
    struct file_header header;
    size_t got;
    TRY(read_bytes(reader, &header, sizeof header, &got));
    if (got == 0)
        return error_create("is empty");
    if (memcmp(header.magic, STORE_MAGIC, got < sizeof header.magic ? got : sizeof header.magic) != 0)
        return error_create("is not a tacho profile");
    if (got < sizeof header)
        return error_create("is cut short inside its header");
    uint32_t version = le32toh(header.version);
    if (version == 0)
        return error_create("is damaged: its format version is 0");
    if (version > STORE_VERSION)
        return error_create("is from a newer tacho: it has format %" PRIu32 ", and this tacho reads up to format %d",
                            version, STORE_VERSION);
    return NULL;
}

static struct error *decompress(struct reader *reader) {
    unsigned long long size = ZSTD_getFrameContentSize(reader->packed.items, reader->packed.count);
    if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN)
        return error_create("it is not a zstd frame of known size");
    if (size > STORE_MAX_MESSAGE)
        return error_create("it expands past the limit of %d bytes", STORE_MAX_MESSAGE);
    array_reserve(&reader->message, size + 1);
    size_t result = ZSTD_decompressDCtx(reader->decompressor, reader->message.items, size, reader->packed.items,
                                        reader->packed.count);
    if (ZSTD_isError(result))
        return error_create("%s", ZSTD_getErrorName(result));
    reader->message.count = result;
    reader->message_bytes += result;
    return NULL;
}

static void cleanup_frame(Tacho__Frame **frame) {
    if (*frame)
        tacho__frame__free_unpacked(*frame, NULL);
}

static struct error *apply_frame(struct reader *reader) {
    TRY(decompress(reader));
    CLEANUP(cleanup_frame)
    Tacho__Frame *frame = tacho__frame__unpack(NULL, reader->message.count, reader->message.items);
    if (!frame)
        return error_create("it is not a Frame message");
    reader->passed_over_fields |= frame_has_unknown_fields(frame);
    if (frame->body_case != TACHO__FRAME__BODY_END) {
        reader->frames++;
        return decode_frame(frame, reader->profile);
    }
    if (frame->end->frames != reader->frames)
        return error_create("it ends a file of %" PRIu64 " frames, but %" PRIu64 " came before it", frame->end->frames,
                            reader->frames);
    reader->progress = FINISHED;
    return NULL;
}

struct error *store_check_size(const struct profile *profile, uint64_t decompressed) {
    /* What the rows may take, with every event's cost in every row. */
    uint64_t size = 0;
    for_each_table (table)
        size += table_rows(table, profile)->count *
                (table->row_size + (table->costs_offset ? profile->events.count * sizeof(int64_t) : 0));
    if ((size > decompressed ? size : decompressed) > (uint64_t)MAX_GIBIBYTES * GIBIBYTE)
        return error_create("expands past the limit of %d GiB", MAX_GIBIBYTES);
    return NULL;
}

static struct error *follow_detour(struct reader *reader, size_t length) {
    char passed[4096];
    size_t got = length;
    for (; length && got; length -= got)
        TRY(read_bytes(reader, passed, length < sizeof passed ? length : sizeof passed, &got));
    if (!got)
        reader->progress = CUT;
    return NULL;
}

static struct error *read_frame(struct reader *reader) {
    long long offset = gztell(reader->file);
    struct frame_header header;
    size_t got;
    TRY(read_bytes(reader, &header, sizeof header, &got));
    if (got < sizeof header) {
        reader->progress = CUT;
        return NULL;
    }
    uint32_t length = le32toh(header.length);
    if ((length ^ le32toh(header.inverted_length)) == STORE_DETOUR_MARK)
        return follow_detour(reader, length);
    if (header.length != ~header.inverted_length || !length || length > ZSTD_COMPRESSBOUND(STORE_MAX_MESSAGE))
        return error_create("is damaged in the frame at byte %lld: its length is wrong", offset);
    array_reserve(&reader->packed, length);
    TRY(read_bytes(reader, reader->packed.items, length, &reader->packed.count));
    if (reader->packed.count < length) {
        reader->progress = CUT;
        return NULL;
    }
    TRY(error_wrap(apply_frame(reader), "is damaged in the frame at byte %lld", offset));
    return store_check_size(reader->profile, reader->message_bytes);
}

static struct error *expect_end_of_file(struct reader *reader) {
    long long offset = gztell(reader->file);
    char extra;
    size_t got;
    TRY(read_bytes(reader, &extra, 1, &got));
    return got ? error_create("is damaged: more data follows its end, at byte %lld", offset) : NULL;
}

static struct error *read_frames(struct reader *reader) {
    TRY(read_file_header(reader));
    while (reader->progress == READING)
        TRY(read_frame(reader));
    if (reader->progress == FINISHED)
        TRY(expect_end_of_file(reader));
    TRY(error_wrap(profile_validate(reader->profile), "is damaged"));
    if (reader->progress == CUT)
        profile_warn(reader->profile, "%s is cut short or still being written, so costs may be missing", reader->path);
    if (reader->passed_over_fields)
        profile_warn(reader->profile, "%s holds data from a newer tacho, which is left out", reader->path);
    return NULL;
}

bool store_recognise(gzFile file) {
    int first = gzgetc(file);
    return first >= 0 && gzungetc(first, file) == (unsigned char)STORE_MAGIC[0];
}

struct error *store_read_from(gzFile file, const char *name, struct profile **loaded) {
    CLEANUP(reader_deinit) struct reader reader = {.path = name, .file = file};
    reader.decompressor = allocated(ZSTD_createDCtx());
    reader.profile = profile_create();
    TRY(read_frames(&reader));
    *loaded = TAKE(reader.profile);
    return NULL;
}

struct error *store_read(const char *path, struct profile **loaded) {
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return error_from_errno(errno, "%s", path);
    struct error *error = store_read_from(file, path, loaded);
    gzclose(file);
    return error_wrap(error, "%s", path);
}
