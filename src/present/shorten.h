/* Fitting a long name, as C++ and Rust have, into a column. What goes first is what says least: the innermost template
 * arguments and parameters, then all of them, then the return type, then the outer namespaces, the emptied brackets,
 * and last the middle. */
#pragma once

#include <stddef.h>

/* The caller frees the result. */
char *shorten_name(const char *printable, size_t width);
