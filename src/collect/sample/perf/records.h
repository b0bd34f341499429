/* Turns the kernel's records into samples, threads and mappings. */
#pragma once

#include <linux/perf_event.h>

#include "collect/sample/sampler.h"

struct record_reader {
    struct tasks *tasks;
    const struct record_request *request;
    struct map events_by_id; /* from the kernel's id to the profile's */
    struct stack stack;
    int64_t losses_in_records, losses_noted;
    bool has_been_throttled;
};

void record_reader_deinit(struct record_reader *reader);

/* The total is since the start, and may be out of date. */
void record_reader_note_losses(struct record_reader *reader, int64_t total);

/* A record out of its ring. A sample lacks the unused part of the room for its stack. */
struct copied_record {
    struct copied_record *next;
    int64_t time;
    struct perf_event_header header; /* and the rest of the record after it */
};

struct copied_record *copy_perf_record(const struct record_reader *reader, const struct perf_event_header *record,
                                       int64_t time);
void read_perf_record(struct record_reader *reader, const struct copied_record *copy);
