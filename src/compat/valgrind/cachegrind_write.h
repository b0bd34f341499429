/* cachegrind's file: self costs by file, function and line, with no calls. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

void cachegrind_write(FILE *stream, const struct profile *profile, const char *command);
