/* C++ and Rust symbols, demangled by libiberty. */
#pragma once

/* NULL for any other symbol. The caller frees the result. */
char *demangle(const char *symbol);

/* As binutils prints it: with a template's return type. */
char *demangle_in_full(const char *symbol);
