/* What the writers share. Private to this folder. */
#pragma once

#include "analyse/all_stacks.h"
#include "analyse/labels.h"
#include "formats/formats.h"

#define CLEANUP_FRAMES CLEANUP(frames_deinit)

/* What a profile may hold and a format may not. */
enum detail_kept {
    KEEPS_TIMES = 1 << 0,
    KEEPS_THREADS = 1 << 1,
    KEEPS_CALL_COUNTS = 1 << 2,
    KEEPS_JUMPS = 1 << 3,
    KEEPS_LINES = 1 << 4,
    KEEPS_INLINES = 1 << 5,
    KEEPS_STACKS = 1 << 6,
};

__attribute__((format(printf, 2, 3))) void export_note(struct export_job *job, const char *format, ...);

/* Notes what the profile has beyond `kept`, and the events that the job leaves out without being asked to. */
void export_note_dropped(struct export_job *job, unsigned kept);

/* For a format whose costs are whole numbers. */
void export_note_scales(struct export_job *job);

/* The stacks of the job's events, with a note if any are estimated. */
MUST_CHECK struct error *export_stacks(struct export_job *job, struct all_stacks *stacks);

/* Printable names that differ for every two physical functions. */
struct export_names {
    const struct profile *profile;
    struct flat flat;
    struct labels labels;
};

void export_names_init(struct export_names *names, const struct profile *profile);
void export_names_deinit(struct export_names *names);

/* The caller frees it. */
char *export_name(const struct export_names *names, function_id function);

struct source_frame {
    function_id function;
    uint32_t line;
};

struct frames {
    ARRAY(struct source_frame) list;
};

/* Replaces the list by a location's inlined bodies, innermost first, and then its physical function. */
void frames_at(struct frames *frames, const struct profile *profile, location_id location);
void frames_deinit(struct frames *frames);
