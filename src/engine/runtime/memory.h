/* The engine's own memory, which stays clear of the program's heap. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Zeroed pages, which cost nothing until they are touched. Failure is fatal. */
void *memory_reserve(size_t size, int protection);

/* The same, but NULL on failure. */
void *memory_try_to_reserve(size_t size, int protection);

void memory_release(void *memory, size_t size);

/* With the engine's own code and data. */
size_t memory_reserved(void);

/* Zeroed memory that is never freed. The caller holds the engine lock. */
void *memory_allocate(size_t size);
