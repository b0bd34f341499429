/* What a user sees when a run ends. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

/* The ten costliest functions by the first event, where the program waited if it mostly did, doubts about the data,
 * and the next command to try on `path`. `quiet` leaves only the profile's warnings, and analyses nothing. */
void print_summary(FILE *stream, const struct profile *profile, const char *path, bool quiet);
