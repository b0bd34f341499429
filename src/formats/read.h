/* Reading a profile in any format that tacho knows, by its content, gzipped or not. Nothing in it is trusted, and what
 * comes back is a valid profile: an imported graph has its function totals. Every error names the file. */
#pragma once

#include "base/error.h"
#include "formats/gmon/gmon.h"
#include "formats/statement.h"

/* The path "-" is standard input. */
MUST_CHECK struct error *read_profile(const char *path, struct profile **loaded);

/* The same, but a gmon.out is added to `gmon` and gives no profile. */
MUST_CHECK struct error *read_profile_or_gmon(const char *path, struct gmon *gmon, struct profile **loaded);

/* The same, but a callgrind file is left as it is stated: calls keep their costs, recursive or not, costs that a line
 * leaves out are ABSENT, and there are no function totals. `statement` starts as all zeros, or is NULL. */
MUST_CHECK struct error *read_profile_as_stated(const char *path, struct profile **loaded, struct statement *statement);
