/* The resources that a run has used, as the kernel counts them. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "profile/profile.h"

struct usage_meter;

/* Starts the clock, and notes the machine's totals. */
struct usage_meter *usage_meter_create(void);
void usage_meter_destroy(struct usage_meter *meter);

/* A process that was running already: only what it uses from now on counts. */
void usage_meter_attach(struct usage_meter *meter, pid_t pid);

/* Notes a process's peak virtual size, which is gone once it ends, and an attached process's latest figures. */
void usage_meter_observe(struct usage_meter *meter, pid_t pid);

/* The command has ended and is not yet reaped: notes its I/O, which includes that of the children it waited for. */
void usage_meter_observe_ended(struct usage_meter *meter, pid_t pid);

/* Stops the clock. The command's usage is from wait4, or NULL for attached processes. */
void usage_meter_stop(struct usage_meter *meter, const struct rusage *command_usage);

/* After the stop, in nanoseconds. */
int64_t usage_meter_user_time(const struct usage_meter *meter);
int64_t usage_meter_system_time(const struct usage_meter *meter);

/* Adds a row for each figure that is known. */
void usage_meter_report(const struct usage_meter *meter, struct profile *profile, run_id run);
