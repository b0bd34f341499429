/* Recursion as a graph shows it: a call to a function that is already on the stack has no cost. */
#pragma once

#include "profile/profile.h"

bool call_is_recursive(const struct profile *profile, const struct call *call);

/* For each function, whether another one calls it recursively. The caller frees the result. */
bool *find_reentered_functions(const struct profile *profile);
