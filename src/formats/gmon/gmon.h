/* gmon.out, which a program built with -pg writes: histograms of the program counter, and counts of calls. It holds
 * only addresses, so it is always read with its executable. Several files of one executable are summed. */
#pragma once

#include "base/text.h"
#include "resolve/binary.h"

#define CLEANUP_GMON CLEANUP(gmon_deinit)

/* The bins divide the range evenly, in steps of this many bytes. */
enum { GMON_STEP = 2 };

struct gmon_histogram {
    uint64_t low, high;
    ARRAY(uint64_t) bins;
};

struct gmon_arc {
    uint64_t from; /* the return address in the caller, rounded down */
    uint64_t to;   /* an address near the start of the callee */
    uint64_t count;
};

/* All zeros has no executable, and takes no file. */
struct gmon {
    struct binary *executable;
    size_t file_count;
    uint32_t rate; /* samples a second */
    ARRAY(struct gmon_histogram) histograms;
    ARRAY(struct gmon_arc) arcs; /* in the files' order; a pair of addresses may recur */
    text_list warnings;
};

/* Whether it is an ordinary file in ELF. */
bool is_executable_file(const char *path);

MUST_CHECK struct error *gmon_open_executable(struct gmon *gmon, const char *path);
void gmon_deinit(struct gmon *gmon);

bool gmon_recognise(const uint8_t *head, size_t size);

/* Adds one file, if it is whole and of this executable. The name is for warnings. */
MUST_CHECK struct error *gmon_add(struct gmon *gmon, const char *name, const uint8_t *bytes, size_t size);

/* Writes the histograms with these arcs. */
void gmon_write(const struct gmon *gmon, const struct gmon_arc *arcs, size_t arc_count, FILE *stream);

static inline double gmon_steps_per_bin(const struct gmon_histogram *histogram) {
    uint64_t steps = (histogram->high - histogram->low) / GMON_STEP;
    return (double)steps / (double)histogram->bins.count;
}

/* The first step of a bin. */
static inline uint64_t gmon_bin_start(const struct gmon_histogram *histogram, size_t bin) {
    return histogram->low / GMON_STEP + (uint64_t)(gmon_steps_per_bin(histogram) * (double)bin);
}

/* Why there is no time and what to run instead, or NULL if there is some. The caller frees it. */
char *gmon_explain_no_time(const struct gmon *gmon);

/* The executable then serves this profile alone. */
MUST_CHECK struct error *gmon_to_profile(struct gmon *gmon, struct profile **result);
