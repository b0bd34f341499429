/* Landmarks are the evidence of where functions start, from which the function map is drawn. */
#pragma once

#include "resolve/elf_file.h"
#include "resolve/function_map.h"

/* Strongest first. */
enum landmark_kind {
    LANDMARK_PLT,
    LANDMARK_SIZED_SYMBOL,
    LANDMARK_SIZELESS_SYMBOL, /* typed as a function, or global */
    LANDMARK_LOCAL_LABEL,
    LANDMARK_FRAME, /* an entry of .eh_frame */
    LANDMARK_SECTION_EDGE,
    LANDMARK_ENTRY, /* where the kernel or the loader calls in */
};

struct landmark {
    uint64_t start;
    uint64_t parent;  /* for what may be a cold part, an address where its function starts; else 0 */
    const char *name; /* NULL if it has none; it may end in a version */
    uint32_t size;
    uint32_t source_file; /* the same for local symbols of one source file; 0 for others */
    uint8_t kind;         /* enum landmark_kind */
    uint8_t binding;
    bool is_ifunc;
    bool is_old_version;
};

struct landmarks {
    ARRAY(struct landmark) all;
};

/* False if the file has no such table that can be read. */
bool landmarks_add_symbol_table(struct landmarks *landmarks, const struct elf_file *file);
void landmarks_add_dynamic_symbols(struct landmarks *landmarks, const struct elf_file *file);
void landmarks_add_frames(struct landmarks *landmarks, const struct elf_file *file);
void landmarks_add_layout(struct landmarks *landmarks, const struct elf_file *file);

/* Gives each symbol named like `foo.cold` its parent. */
void landmarks_link_cold_symbols(struct landmarks *landmarks);

/* Of two symbols at one address, whether the first is the name that a user is more likely to know. */
bool symbol_is_better_known(const struct landmark *symbol, const struct landmark *other);

/* `debug_file` may be NULL. */
void function_map_init(struct function_map *map, const struct elf_file *file, const struct elf_file *debug_file);
