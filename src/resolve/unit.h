/* One DWARF compilation unit: its line table, and the tree of functions and inlined calls that have code. */
#pragma once

#include <elfutils/libdw.h>

#include "profile/profile.h"
#include "resolve/damage.h"
#include "resolve/elf_file.h"
#include "resolve/function_map.h"
#include "resolve/interval_map.h"

#define NO_SCOPE NO_INTERVAL

/* A function's own body, or a copy of one that was inlined. */
struct scope {
    Dwarf_Die die;
    uint32_t caller; /* the scope that it was inlined into, which comes before it; NO_SCOPE for a body */
    inline_id frame; /* in the profile, once it is there */
};

/* The file is as the debug info has it, perhaps relative to `directory`. Either may be NULL. */
struct source_place {
    const char *directory;
    const char *file;
    uint32_t line;
};

/* The place must have a file. The caller frees the result. */
char *source_place_path(struct source_place place);

struct unit {
    const char *directory;    /* where it was compiled, or NULL */
    const char *main_program; /* the name of the Fortran program in it, or NULL */
    bool is_fortran;
    Dwarf_Lines *rows;
    size_t row_count;
    size_t last_row; /* where the last look-up ended */
    Dwarf_Files *files;
    ARRAY(struct scope) scopes;
    struct interval_map scopes_by_address;
};

/* What a binary's units share. */
struct unit_source {
    Dwarf *dwarf;
    struct elf_file *file;
    const struct function_map *functions;
    struct damage *damage;
    bool discarded_code_reaches_live; /* as far as the ranges that were read show */
    bool has_moved_discarded_lines;
};

/* What cannot be read is left out, and noted as damage. */
struct unit *unit_create(struct unit_source *source, Dwarf_Off offset);

/* Accepts NULL. */
void unit_destroy(struct unit *unit);

/* Rows of the line table are in order of address. One that ends a stretch of code has no place. */
uint64_t unit_row_address(const struct unit *unit, size_t row);
struct source_place unit_row_place(const struct unit *unit, size_t row);

struct source_place unit_place_at(struct unit *unit, uint64_t address);

/* The innermost scope at an address, and the function's body around it. Each may be NO_SCOPE. */
uint32_t unit_scope_at(struct unit *unit, uint64_t address);
uint32_t unit_body_at(struct unit *unit, uint64_t address);

struct source_place unit_declaration_place(const struct unit *unit, uint32_t scope);
struct source_place unit_call_place(const struct unit *unit, uint32_t scope);

/* The name in the source, with no qualifiers; and the linkage name, or else the former. Each may be NULL. */
const char *unit_scope_name(const struct unit *unit, uint32_t scope);
const char *unit_scope_symbol(const struct unit *unit, uint32_t scope);

bool unit_scope_is_fortran(const struct unit *unit, uint32_t scope);

/* Linkers leave the ranges of the code that they discard in the debug info, moved to 0 or -1. */
bool is_live_code(const struct function_map *functions, uint64_t address);

/* Adds an entry's live ranges to the map. False if it has none. */
bool add_code_ranges(struct unit_source *source, Dwarf_Die *die, struct interval_map *map, uint32_t value);
