/* A binary's DWARF, indexed by address. A unit is read when an address first falls in it. */
#pragma once

#include "resolve/elf_file.h"
#include "resolve/unit.h"

struct debug_info;

/* NULL if the file has no usable DWARF. The arguments must outlive the result. */
struct debug_info *debug_info_create(struct elf_file *file, const struct function_map *functions,
                                     struct damage *damage);

/* Accepts NULL. */
void debug_info_destroy(struct debug_info *info);

/* The unit whose code holds the address, or NULL. */
struct unit *debug_info_unit_at(struct debug_info *info, uint64_t address);
