/* How often each instruction ran. That is not its count of instructions where a profile adds to it the PLT stub that
 * it enters, or the repetitions of a rep prefix. Private to this folder. */
#pragma once

#include "annotate/listing.h"

/* Fills in the executions from the counts, calls and jump targets. */
void count_executions(struct listing *listing);
