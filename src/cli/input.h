/* What every reading command does first: find its files, sum them, and pick an event. */
#pragma once

#include "base/error.h"
#include "cli/command.h"
#include "cli/files.h"
#include "formats/gmon/gmon.h"
#include "profile/profile.h"

/* Sums the files that the arguments name. If they name none, takes the newest *.tacho in the current folder.
 * `output`, or NULL, is a path that the command will replace, and so must not be among them. */
MUST_CHECK struct error *load_profiles(const struct arguments *arguments, const char *output, struct profile **loaded);

/* The first half of that: an executable and the gmon.out files among the words go into `gmon`. The sum of the rest is
 * NULL if there are none. */
MUST_CHECK struct error *load_inputs(const struct arguments *arguments, const char *output, struct gmon *gmon,
                                     struct profile **sum);

/* Loads one file, or the sum of one folder. */
MUST_CHECK struct error *load_profile(const char *path, const char *output, struct profile **loaded);

/* The same. If it is one of many and cannot be read, nothing is loaded, and the sum gets a warning. */
MUST_CHECK struct error *load_one_of_many(const struct input_file *file, const char *output, struct profile *sum,
                                          struct profile **loaded);

/* Functions match by build id and address, so a rebuild between a record and a count gives two rows for each. */
void warn_of_rebuilds(struct profile *sum);

/* For after the sum is written, since it changes the warnings. analyse/job.h explains the roll. */
void print_warnings_of_sum(struct profile *sum, const struct profile *roll);

/* The error lists the events that there are. A derived event is added to the profile. */
MUST_CHECK struct error *choose_event(struct profile *profile, const char *name, event_id *chosen);
