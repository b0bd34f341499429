/* Hands a file's debug sections to libdw. Left to itself, libdw inflates every one of them with zlib. Here those that
 * names do not need are hidden from it, and the rest are inflated with libdeflate or zstd. */
#pragma once

#include <elfutils/libdw.h>

#include "resolve/damage.h"
#include "resolve/elf_file.h"

bool has_debug_sections(const struct elf_file *file);

/* NULL if they cannot be read. The file must outlive the result, and can be opened this way only once. */
Dwarf *open_debug_sections(struct elf_file *file, struct damage *damage);

/* The same for .debug_frame alone. */
Dwarf *open_debug_frame(struct elf_file *file);

/* Linkers move the lines of discarded code to address 0, and libdw sorts them in among the lines of live code.
 * This moves them out of the way, in a copy of the section, for every line table that is read from now on. */
void move_discarded_lines(struct elf_file *file);
