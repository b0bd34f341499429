/* The symbols that the dynamic loader puts in a binary's table of addresses, which is how its PLT stubs get names. */
#pragma once

#include "base/map.h"
#include "resolve/elf_file.h"

struct imports {
    const struct elf_file *file;
    struct map symbols_by_slot;
};

/* Reads the relocations of a 64-bit file, which must outlive the result. */
void imports_init(struct imports *imports, const struct elf_file *file);
void imports_deinit(struct imports *imports);

/* The name, as in the source, of the symbol whose address goes in this slot; or NULL. The caller frees it. */
char *imports_name_at(const struct imports *imports, uint64_t slot);
