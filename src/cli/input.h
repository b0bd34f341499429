/* What every reading command does first: find its files, sum them, and pick an event. */
#pragma once

#include "base/error.h"
#include "cli/command.h"
#include "profile/profile.h"

/* Sums the files that the arguments name. If they name none, takes the newest *.tacho in the current folder.
 * `output`, or NULL, is a path that the command will replace, and so must not be among them. */
MUST_CHECK struct error *load_profiles(const struct arguments *arguments, const char *output, struct profile **loaded);

/* The same for one path. */
MUST_CHECK struct error *load_profile(const char *path, const char *output, struct profile **loaded);

/* The error lists the events that there are. */
/* A derived event is added to the profile. */
MUST_CHECK struct error *choose_event(struct profile *profile, const char *name, event_id *chosen);
