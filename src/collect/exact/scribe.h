/* A thread that owns the profile while the program runs. It reads debug info, resolves names and writes the file, so
 * that the engines' requests never wait for any of that. */
#pragma once

#include "collect/destination.h"
#include "collect/exact/harvest.h"
#include "collect/exact/notices.h"
#include "collect/exact/outlet.h"

struct scribe;

/* With an outlet, the destination is unused. */
MUST_CHECK struct error *scribe_start(struct harvest *harvest, struct destination *destination, struct outlet *outlet,
                                      struct notices *notices, struct scribe **started);

/* Waits until all that it was given is in the profile, and frees the scribe. */
void scribe_finish(struct scribe *scribe);

/* The binary will be needed. */
void scribe_prepare(struct scribe *scribe, struct binary *binary);

void scribe_watch(struct scribe *scribe, struct image *image);

/* Hands a watched image over for good. */
void scribe_harvest(struct scribe *scribe, struct image *image, bool is_still_running);

/* Announces a dump. One of the whole run also takes in the images that have been handed over, and returns
 * once the file has it; so does zeroing. */
void scribe_dump(struct scribe *scribe, part_id part, const char *label, bool is_of_whole_run);
void scribe_zero(struct scribe *scribe);

/* These two return when the scribe has done them. */
void scribe_deliver(struct scribe *scribe, struct image *image, struct excerpt excerpt);
typedef void image_printer(FILE *stream, struct harvest *harvest, struct image *image);
void scribe_print(struct scribe *scribe, struct image *image, image_printer *print, FILE *stream);
