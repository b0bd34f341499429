/* From a linkage symbol to the name in the source. What the compiler made out of a function is named after it, with a
 * note in brackets: `sparse::dot [OpenMP region 1]`, `parse [clone part.0]`. */
#pragma once

#include <stdbool.h>

/* What only debug info can tell. All zeros is nothing. */
struct name_hints {
    bool is_fortran;
    const char *declared_name; /* the function's own, with no qualifiers */
    const char *main_program;  /* the Fortran program's */
};

/* The caller frees the result. */
char *source_name(const char *symbol, struct name_hints hints);
