/* The names that a JIT gives its code in /tmp/perf-PID.map: lines of "START SIZE NAME", with numbers in hex.
 * Where entries overlap, the later one wins. Other lines are ignored. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "resolve/plain_symbol.h"

struct perf_map;

struct perf_map *perf_map_create(pid_t pid);
void perf_map_destroy(struct perf_map *map);

/* Reads what has been added. Anyone can write to /tmp, so the file must belong to us or to the process's user.
 * One that was last written before the process started was left by an earlier holder of its pid, and is ignored. */
void perf_map_update(struct perf_map *map);

/* Leaves `symbol` alone if no entry holds the address. The name is valid until the next update. */
bool perf_map_find(const struct perf_map *map, uint64_t address, struct plain_symbol *symbol);
