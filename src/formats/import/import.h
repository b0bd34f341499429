/* One foreign file on its way into a profile, and what the readers of all formats share. */
#pragma once

#include "formats/import/source.h"
#include "formats/statement.h"
#include "profile/builder.h"
#include "profile/validate.h"

enum { IMPORT_RUN = 1, IMPORT_MAX_DEPTH = 100000 };

struct import {
    const char *name; /* the file's, for messages */
    struct source source;
    struct profile *profile;     /* has one run, IMPORT_RUN */
    char *line;                  /* for a text format, the first that is not blank or a comment */
    struct map processes;        /* by pid */
    struct map threads;          /* by process and tid */
    struct map untimed_samples;  /* by thread and node */
    struct statement *statement; /* set if a callgrind file is wanted as stated */
};

void import_deinit(struct import *import);

static inline struct run *import_run(const struct import *import) {
    return &import->profile->runs.items[IMPORT_RUN];
}

/* Hands import->line and every later line to `take`, and puts the line's number into its errors. */
MUST_CHECK struct error *import_lines(struct import *import, struct error *(*take)(void *reader, char *line),
                                      void *reader);

/* "'WORD' COMPLAINT", of the word that starts at `text`. */
MUST_CHECK __attribute__((returns_nonnull)) struct error *bad_word(const char *text, const char *complaint);

/* Warns that the file may be cut short after the last line read, and says why it seems so. */
void import_doubt_end(struct import *import, const char *evidence);

MUST_CHECK struct error *import_string(struct import *import, const char *text, size_t length, string_id *id);

/* Finds the event, or adds it. */
MUST_CHECK struct error *import_event(struct import *import, const char *name, const char *unit, event_id *event);

/* Finds the thread, or adds it. A later name replaces an earlier one, as it does at an exec. */
thread_id import_thread(struct import *import, uint32_t pid, uint32_t tid, string_id name);

MUST_CHECK struct error *import_check_depth(size_t frames);

/* The row for the sample's costs. Samples with no time share one row for each thread and stack. */
MUST_CHECK struct error *import_sample(struct import *import, struct sample sample, size_t *row);

MUST_CHECK __attribute__((returns_nonnull)) struct error *sum_too_large(void);

/* Adds to a count or a cost, which may be ABSENT. */
MUST_CHECK static inline struct error *import_add(int64_t *sum, int64_t term) {
    if (term < -PROFILE_MAX_SUM || term > PROFILE_MAX_SUM)
        return sum_too_large();
    *sum = cost_or_zero(*sum) + term;
    return llabs(*sum) > PROFILE_MAX_SUM ? sum_too_large() : NULL;
}

MUST_CHECK static inline struct error *import_add_cost(struct cost_columns *costs, event_id event, size_t row,
                                                       int64_t cost) {
    __auto_type column = &costs->by_event[event];
    if (row == column->count && cost >= 0 && cost <= PROFILE_MAX_SUM) {
        array_push(column, cost);
        return NULL;
    }
    while (column->count <= row)
        array_push(column, ABSENT);
    return import_add(&column->items[row], cost);
}

/* Each format can tell whether a file is its own, from import->line or from the first bytes. */
bool callgrind_recognise(const char *line);
MUST_CHECK struct error *callgrind_read(struct import *import);
bool perf_script_recognise(const char *line);
MUST_CHECK struct error *perf_script_read(struct import *import);
bool folded_recognise(const char *line);
MUST_CHECK struct error *folded_read(struct import *import);
bool pprof_recognise(const uint8_t *head, size_t size);
MUST_CHECK struct error *pprof_read(struct import *import);
