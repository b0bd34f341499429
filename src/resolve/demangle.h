/* C++ and Rust symbols, demangled by libiberty. It has a file to itself because libiberty declares its own must_malloc.
 */
#pragma once

/* NULL for any other symbol. The caller frees the result. */
char *demangle(const char *symbol);

/* As binutils prints it: with a template's return type. */
char *demangle_in_full(const char *symbol);
