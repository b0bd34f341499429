/* The facts of the open part are kept under part 0, until a dump gives them a part or zeroing removes them. */
#pragma once

#include "profile/profile.h"

/* A part's number is its id. Adds it, and any before it, if they are missing. */
struct part *parts_reach(struct profile *profile, run_id run, part_id part);

void parts_close_open(struct profile *profile, part_id part);
void parts_discard_open(struct profile *profile);
