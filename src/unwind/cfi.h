/* Rules from a file's call frame information: .eh_frame, and .debug_frame for what that leaves out. */
#pragma once

#include "base/intern.h"
#include "resolve/elf_file.h"
#include "unwind/rule.h"

/* All zeros but the file is ready for use. Sections are opened when they are first needed. */
struct cfi {
    struct elf_file *file;
    Dwarf_CFI *eh_frame;
    Dwarf *debug_frame;
    struct interner expressions;
    bool has_tried_eh_frame;
    bool has_tried_debug_frame;
};

void cfi_deinit(struct cfi *cfi);

/* False if no entry covers the address. The rule's expressions last as long as the CFI. */
bool cfi_find_rule(struct cfi *cfi, uint64_t address, struct rule *rule);
