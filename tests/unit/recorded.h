/* Profiles like those of tacho record, made from stacks written as text. */
#pragma once

#include "support.h"

enum { CPU, WALL, FAULTS };

#define MILLISECONDS(count) ((int64_t)(count)*1000000)

/* One run of /opt/app, with no threads yet. */
struct profile *recorded_profile(void);
thread_id add_thread(struct profile *profile, process_id process, const char *name);

/* "main solve libc.so.6:read", outermost first. A function with no object named is the program's. */
node_id add_stack(struct profile *profile, const char *frames);
node_id add_frame(struct profile *profile, node_id parent, const char *frame, uint32_t line);

/* One observation for each millisecond. */
void add_time(struct profile *profile, thread_id thread, enum thread_state state, node_id node, int64_t milliseconds);

/* Adds samples of every kind to threads 1 to 3, which must exist. Stacks are of a few functions, so they recurse. */
void add_random_samples(struct profile *profile, size_t count);
struct profile *random_recording(uint64_t seed, size_t samples);
