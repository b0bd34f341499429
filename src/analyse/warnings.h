/* The warnings of a sum of many like profiles. */
#pragma once

#include "profile/profile.h"

/* Of warnings that differ only in their numbers, keeps the first, and says how many more there were. Of those that name
 * a rank's file it keeps a few. */
void fold_warnings(struct profile *profile);
