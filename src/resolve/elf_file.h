/* An ELF file mapped into memory, with checked access to its bytes. It holds no descriptor. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/error.h"

#define CLEANUP_ELF_FILE CLEANUP(cleanup_elf_file)

/* Bytes with no promise of alignment. Whatever is missing or out of bounds is an empty span. */
struct span {
    const uint8_t *bytes;
    size_t size;
};

struct elf_section {
    const char *name;
    GElf_Shdr header;
};

struct elf_file {
    Elf *elf;
    char *path;
    char *build_id; /* lower-case hex, or "" */
    uint64_t entry;
    unsigned word_size; /* 4 or 8 */
    struct span image;
    ARRAY(GElf_Phdr) segments;
    ARRAY(struct elf_section) sections; /* by index */
    struct stat status;                 /* when it was opened; zeros for an image */
    ARRAY(void *) buffers;              /* freed with the file */
};

/* Leaves `fd` open, and libelf aware of it until elf_file_forget_descriptor. */
MUST_CHECK struct error *elf_file_create(int fd, const char *path, struct elf_file **result);
void elf_file_forget_descriptor(struct elf_file *file);

MUST_CHECK struct error *elf_file_create_from_image(struct span image, const char *name, struct elf_file **result);

/* The error's errnum is 0 only if the file is there, and is not ELF. */
MUST_CHECK struct error *elf_file_open(const char *path, struct elf_file **result);

/* Accepts NULL. */
void elf_file_destroy(struct elf_file *file);

static inline void cleanup_elf_file(struct elf_file **file) {
    elf_file_destroy(*file);
}

bool elf_file_is_same(const struct elf_file *file, const struct stat *status);

/* Whether it was written in place since it was opened. Its mapping then has other bytes, or faults. */
bool elf_file_was_overwritten(const struct elf_file *file);

/* Drops the pages read so far from the process's resident memory. Nothing may have been written to them. */
void elf_file_release_pages(const struct elf_file *file);

/* These give NULL if there is none. A section with no bytes in the file has no name to be found by. */
const struct elf_section *elf_file_section_named(const struct elf_file *file, const char *name);
const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type);
const GElf_Phdr *elf_file_segment_of_type(const struct elf_file *file, uint32_t type);

struct span elf_file_section_bytes(const struct elf_file *file, const struct elf_section *section);

/* From an address to the end of its segment's bytes in the file. */
struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address);

/* The value of a tag in the dynamic segment, or 0. */
uint64_t elf_file_dynamic_value(const struct elf_file *file, int64_t tag);

/* From the address that a tag gives. */
struct span elf_file_dynamic_bytes(const struct elf_file *file, int64_t tag);

/* The size of a symbol table's entry, and an entry in its 64-bit form. False past the end. */
size_t elf_file_symbol_size(const struct elf_file *file);
bool elf_file_read_symbol(const struct elf_file *file, struct span table, size_t index, Elf64_Sym *symbol);

/* Item `index` of an array of the file's words. False past the end. */
bool elf_file_read_word(const struct elf_file *file, struct span words, size_t index, uint64_t *word);

char *build_id_text(const uint8_t *bytes, size_t size);

static inline struct span span_from(struct span span, uint64_t offset) {
    return offset < span.size ? (struct span){span.bytes + offset, span.size - offset} : (struct span){0};
}

static inline struct span span_first(struct span span, uint64_t size) {
    return size <= span.size ? (struct span){span.bytes, size} : (struct span){0};
}

/* Copies out item `index` of an array of `*item`. False past the end. */
#define span_read(span, index, item) span_read_item(span, index, item, sizeof *(item))

static inline bool span_read_item(struct span span, uint64_t index, void *item, size_t size) {
    if (index >= span.size / size)
        return false;
    __builtin_memcpy(item, span.bytes + index * size, size);
    return true;
}
