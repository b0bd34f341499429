/* Clang gives the functions that it outlines for OpenMP names such as `.omp_outlined..3`, which do not say where they
 * came from. The debug info does. */
#pragma once

#include "resolve/unit.h"

bool is_clang_outlined(const char *symbol);

/* `parent [OpenMP region N]` for the body of an outlined function, or NULL. The caller frees it. */
char *clang_outlined_name(struct unit *unit, uint32_t body);
