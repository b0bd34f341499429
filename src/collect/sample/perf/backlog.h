/* The records of all rings, in order of time, since a sample needs the mappings that another processor reported.
 *
 * A ring holds only some tens of samples, and their reader stands still for longer when it opens a large library or
 * waits for a slow disk. So a second thread empties the rings into memory. */
#pragma once

#include "collect/sample/perf/records.h"
#include "collect/sample/perf/ring.h"

struct backlog;

/* The rings and the reader must outlive it. */
struct backlog *backlog_create(struct ring *rings, size_t ring_count, const struct record_reader *reader);
/* Accepts NULL. */
void backlog_destroy(struct backlog *backlog);

/* Starts the second thread, if it can. The reader's events may not change after that. */
void backlog_start_emptying(struct backlog *backlog, int64_t period);

/* The oldest record, which the caller frees; or NULL if none is older than the limit. */
struct copied_record *backlog_take(struct backlog *backlog, int64_t limit);

/* Whether a ring has come near to overflowing since the last call. */
bool backlog_may_have_lost(struct backlog *backlog);
