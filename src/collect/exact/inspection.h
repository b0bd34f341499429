/* Looking into a running image. Its threads run on meanwhile, so the innermost calls may be of different moments. */
#pragma once

#include <stdio.h>

#include "collect/exact/harvest.h"

/* Each thread's open calls, innermost first. Only the scribe may call it. */
void print_backtraces(FILE *stream, struct harvest *harvest, struct image *image);

/* What each thread has counted since the last dump or zeroing: a line of events, and then its number and costs. */
void print_open_totals(FILE *stream, struct harvest *harvest, struct image *image);

uint64_t count_executed_blocks(struct image *image);
