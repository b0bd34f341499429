#include "formats/gmon/gmon.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/gmon_out.h>

#include "base/memory.h"
#include "base/text.h"
#include "formats/gmon/fit.h"

enum { DIMENSION_SIZE = 16, MAX_HISTOGRAMS = 1024, MAX_RATE = 1000000000 };

/* The unit's name, and its abbreviation in the last byte. */
static const char seconds[DIMENSION_SIZE] = "seconds\0\0\0\0\0\0\0\0s";

bool is_executable_file(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    CLEANUP_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    char magic[SELFMAG];
    return fd >= 0 && read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

struct error *gmon_open_executable(struct gmon *gmon, const char *path) {
    CLEANUP_FREE char *full_path = realpath(path, NULL);
    int fd = full_path ? open(full_path, O_RDONLY | O_CLOEXEC) : -1;
    return fd < 0 ? error_from_errno(errno, "%s", path) : binary_open(fd, full_path, &gmon->executable);
}

void gmon_deinit(struct gmon *gmon) {
    binary_destroy(gmon->executable);
    array_for_each (histogram, &gmon->histograms)
        array_deinit(&histogram->bins);
    array_deinit(&gmon->histograms);
    array_deinit(&gmon->arcs);
    text_list_deinit(&gmon->warnings);
}

/* Text may start with the same four letters, but the version after them has NUL bytes. */
bool gmon_recognise(const uint8_t *head, size_t size) {
    size_t length = strlen(GMON_MAGIC);
    return size >= length && memcmp(head, GMON_MAGIC, length) == 0 && (size == length || head[length] <= GMON_VERSION);
}

struct cursor {
    struct span rest;
    unsigned word_size;
    bool is_cut;
};

static uint64_t take_number(struct cursor *cursor, size_t size) {
    uint64_t number = 0;
    cursor->is_cut |= !span_read_item(cursor->rest, 0, &number, size);
    cursor->rest = span_from(cursor->rest, size);
    return number;
}

/* Takes over the bins. */
static struct error *add_histogram(struct gmon *gmon, struct gmon_histogram *addend, uint64_t rate) {
    CLEANUP_ARRAY __auto_type bins = addend->bins;
    addend->bins = (__typeof__(bins)){0};
    if (gmon->rate && gmon->rate != rate)
        return error_create("has %" PRIu64 " samples a second, and cannot be summed with %u", rate, gmon->rate);
    gmon->rate = rate;
    array_for_each (sum, &gmon->histograms) {
        if (sum->low == addend->low && sum->high == addend->high && sum->bins.count == bins.count) {
            for (size_t i = 0; i < bins.count; i++)
                sum->bins.items[i] += bins.items[i];
            return NULL;
        }
        if (sum->low < addend->high && addend->low < sum->high)
            return error_create("has a histogram that overlaps a different one, so they are of different binaries");
    }
    if (gmon->histograms.count == MAX_HISTOGRAMS)
        return error_create("has more than the limit of %d histograms", MAX_HISTOGRAMS);
    array_push(&gmon->histograms, (struct gmon_histogram){addend->low, addend->high, bins});
    bins.items = NULL;
    return NULL;
}

static struct error *take_histogram(struct gmon *file, struct cursor *cursor) {
    struct gmon_histogram histogram = {0};
    histogram.low = take_number(cursor, cursor->word_size);
    histogram.high = take_number(cursor, cursor->word_size);
    uint64_t bin_count = take_number(cursor, sizeof(uint32_t));
    uint64_t rate = take_number(cursor, sizeof(uint32_t));
    struct span unit = span_first(cursor->rest, DIMENSION_SIZE);
    cursor->rest = span_from(cursor->rest, DIMENSION_SIZE);
    if (!unit.size) {
        cursor->is_cut = true;
        return NULL;
    }
    if (strncmp((const char *)unit.bytes, seconds, DIMENSION_SIZE) != 0)
        return error_create("its histogram is not in seconds");
    if (histogram.high > INT64_MAX || histogram.low >= histogram.high || histogram.high - histogram.low < GMON_STEP ||
        !bin_count || !rate || rate > MAX_RATE)
        return error_create("its histogram has an impossible range, size or rate, so the file is damaged");
    cursor->is_cut = bin_count > cursor->rest.size / sizeof(uint16_t);
    if (cursor->is_cut)
        return NULL;
    array_resize(&histogram.bins, bin_count);
    array_for_each (bin, &histogram.bins)
        *bin = take_number(cursor, sizeof(uint16_t));
    return add_histogram(file, &histogram, rate);
}

static struct error *take_record(struct gmon *file, struct cursor *cursor) {
    uint64_t tag = take_number(cursor, 1);
    if (tag == GMON_TAG_TIME_HIST)
        return take_histogram(file, cursor);
    if (tag == GMON_TAG_BB_COUNT)
        return error_create("it has counts of basic blocks, which tacho does not read");
    if (tag != GMON_TAG_CG_ARC)
        return error_create("a record has the unknown tag %" PRIu64 ", so the file is damaged", tag);
    struct gmon_arc arc;
    arc.from = take_number(cursor, cursor->word_size);
    arc.to = take_number(cursor, cursor->word_size);
    arc.count = take_number(cursor, sizeof(uint32_t));
    array_push(&file->arcs, arc);
    return NULL;
}

static struct error *parse(struct gmon *file, struct span bytes, unsigned word_size) {
    struct cursor cursor = {span_from(bytes, sizeof(struct gmon_hdr)), word_size, false};
    if (!cursor.rest.size)
        return error_create("is cut short: it ends at byte %zu, before its first record", bytes.size);
    if (bytes.bytes[offsetof(struct gmon_hdr, version)] != GMON_VERSION)
        return error_create("is a gmon.out of an unknown version, or from a big-endian machine");
    while (cursor.rest.size) {
        size_t start = bytes.size - cursor.rest.size;
        TRY(error_wrap(take_record(file, &cursor), "byte %zu", start));
        if (cursor.is_cut)
            return error_create("is cut short: it ends at byte %zu, inside the record that starts at byte %zu",
                                bytes.size, start);
    }
    return NULL;
}

/* The file does not say how wide its addresses are. */
static struct error *parse_for(struct gmon *file, struct span bytes, const struct elf_file *executable) {
    CLEANUP_ERROR struct error *error = parse(file, bytes, executable->word_size);
    if (!error)
        return NULL;
    unsigned other_size = executable->word_size == sizeof(uint64_t) ? sizeof(uint32_t) : sizeof(uint64_t);
    CLEANUP_GMON struct gmon other = {0};
    CLEANUP_ERROR struct error *other_error = parse(&other, bytes, other_size);
    if (other_error)
        return TAKE(error);
    return error_create("is from another binary: a %u-bit one, and %s is %u-bit", 8 * other_size, executable->path,
                        8 * executable->word_size);
}

struct error *gmon_add(struct gmon *gmon, const char *name, const uint8_t *bytes, size_t size) {
    if (!gmon || !gmon->executable)
        return error_create("is a gmon.out, which needs the executable that wrote it: name both, as in "
                            "'tacho report ./program gmon.out'");
    CLEANUP_GMON struct gmon file = {0};
    TRY(parse_for(&file, (struct span){bytes, size}, binary_file(gmon->executable)));
    size_t misfits = count_misfit_arcs(&file, gmon->executable);
    TRY(check_histograms_fit(&file, gmon->executable, misfits));
    if (misfits)
        array_push(&gmon->warnings,
                   must_asprintf("%s may be from another binary: %zu of its %zu arcs do not fit the code of %s", name,
                                 misfits, file.arcs.count, binary_path(gmon->executable)));
    array_for_each (histogram, &file.histograms)
        TRY(add_histogram(gmon, histogram, file.rate));
    array_for_each (arc, &file.arcs)
        array_push(&gmon->arcs, *arc);
    gmon->file_count++;
    return NULL;
}

static void put_number(uint64_t number, size_t size, FILE *stream) {
    fwrite(&number, size, 1, stream);
}

/* Readers sum records, so what overflows a bin goes into further ones. */
static void write_histogram(const struct gmon_histogram *histogram, uint32_t rate, unsigned word_size, FILE *stream) {
    bool has_more = true;
    for (uint64_t written = 0; has_more; written += UINT16_MAX) {
        fputc(GMON_TAG_TIME_HIST, stream);
        put_number(histogram->low, word_size, stream);
        put_number(histogram->high, word_size, stream);
        put_number(histogram->bins.count, sizeof(uint32_t), stream);
        put_number(rate, sizeof(uint32_t), stream);
        fwrite(seconds, sizeof seconds, 1, stream);
        has_more = false;
        array_for_each (bin, &histogram->bins) {
            uint64_t left = *bin > written ? *bin - written : 0;
            put_number(left < UINT16_MAX ? left : UINT16_MAX, sizeof(uint16_t), stream);
            has_more |= left > UINT16_MAX;
        }
    }
}

void gmon_write(const struct gmon *gmon, const struct gmon_arc *arcs, size_t arc_count, FILE *stream) {
    unsigned word_size = binary_file(gmon->executable)->word_size;
    struct gmon_hdr header = {.cookie = GMON_MAGIC, .version = {GMON_VERSION}};
    fwrite(&header, sizeof header, 1, stream);
    array_for_each (histogram, &gmon->histograms)
        write_histogram(histogram, gmon->rate, word_size, stream);
    for (size_t i = 0; i < arc_count; i++) {
        for (uint64_t left = arcs[i].count, part; left; left -= part) {
            part = left < UINT32_MAX ? left : UINT32_MAX;
            fputc(GMON_TAG_CG_ARC, stream);
            put_number(arcs[i].from, word_size, stream);
            put_number(arcs[i].to, word_size, stream);
            put_number(part, sizeof(uint32_t), stream);
        }
    }
}

char *gmon_explain_no_time(const struct gmon *gmon) {
    array_for_each (histogram, &gmon->histograms)
        array_for_each (bin, &histogram->bins)
            if (*bin)
                return NULL;
    CLEANUP_FREE char *program = shell_quote(binary_path(gmon->executable));
    return must_asprintf("the gmon.out has no time in it. -pg samples only CPU time in the executable's own code: it "
                         "misses shared libraries, the kernel, sleeping and waiting, threads that block SIGPROF, and "
                         "runs shorter than a sample. To see them all, run this with the program's arguments: "
                         "tacho record --calls %s",
                         program);
}
