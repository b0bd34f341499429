/* Reads one thread's counters through its image's log. */
#pragma once

#include "collect/exact/image.h"
#include "collect/exact/places.h"
#include "collect/exact/tally.h"

/* Requests the places that the thread has used, among the records from `first` on. Returns how many records there are.
 */
uint64_t counts_request_places(const struct code_log *log, uint64_t first, const int64_t *counters,
                               struct places *places);

/* Adds the counts to the tally, and settles the calls that are still open. Returns the instructions that ran. */
int64_t counts_read(const struct code_log *log, const int64_t *counters, struct places *places, struct tally *tally);
