/* Other tools' file formats, and the one table that lists them. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "profile/profile.h"

#define CLEANUP_EXPORT_JOB CLEANUP(export_job_deinit)

/* All zeros is a whole file, with addresses and lines, numbered names and absolute positions. */
struct callgrind_layout {
    bool omits_addresses, omits_lines; /* not both */
    bool spells_names, has_relative_positions;
    bool continues_file;
    uint32_t part, thread;
    const char *command, *trigger;
};

/* One profile on its way out. The stream's owner checks it for failed writes. */
struct export_job {
    const struct profile *profile;
    ARRAY(event_id) events; /* at least one */
    bool event_was_chosen;
    double threshold; /* the least inclusive percentage that a drawing shows */
    struct callgrind_layout layout;
    FILE *stream;
    text_list notes; /* what the format could not hold, for the user */
};

struct format {
    const char *name;
    struct error *(*write)(struct export_job *job);
    bool one_event; /* it writes only the job's first */
    bool binary;
};

/* The last has no name. */
extern const struct format formats[];

/* NULL if there is none. */
const struct format *format_find(const char *name);

void export_job_deinit(struct export_job *job);

MUST_CHECK struct error *callgrind_write(struct export_job *job);
MUST_CHECK struct error *pprof_write(struct export_job *job);
MUST_CHECK struct error *folded_write(struct export_job *job);
MUST_CHECK struct error *firefox_write(struct export_job *job);
MUST_CHECK struct error *dot_write(struct export_job *job);
