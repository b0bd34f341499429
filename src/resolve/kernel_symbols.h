/* The kernel's functions, from a list in the form of /proc/kallsyms. */
#pragma once

#include <stdbool.h>

#include "resolve/plain_symbol.h"

struct kernel_symbols;

/* Slow. The result is empty if the list cannot be read or hides its addresses. */
struct kernel_symbols *kernel_symbols_read(const char *path);
/* Accepts NULL. */
void kernel_symbols_destroy(struct kernel_symbols *symbols);

/* Leaves `symbol` alone if no function holds the address. */
bool kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address, struct plain_symbol *symbol);
