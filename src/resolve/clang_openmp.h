/* Clang gives the functions that it outlines for OpenMP names such as `.omp_outlined..3`, which do not say where they
 * came from. The code that refers to them does, with the debug info. */
#pragma once

#include "resolve/elf_file.h"
#include "resolve/unit.h"

bool is_clang_outlined(const char *symbol);

/* `parent [OpenMP region N]` for the body of an outlined function, or NULL. The caller frees it. */
char *clang_outlined_name(const struct unit *unit, const struct elf_file *file, uint32_t body);
