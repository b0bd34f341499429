/* Checks an x86-64 ELF file, and maps it as the kernel would. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_SEGMENTS = 128 };

struct elf_file {
    int file;
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    uintptr_t bias; /* once it is mapped */
};

/* Returns NULL, or what is wrong with the file, as the end of a sentence that begins "it is". */
const char *elf_read(struct elf_file *elf, int file);

const Elf64_Phdr *elf_segment(const struct elf_file *elf, uint32_t type);

/* Reads the path of the dynamic loader. Returns false if that is damaged; gives "" if there is none. */
bool elf_read_interpreter(const struct elf_file *elf, char *path, size_t size);

/* Returns 0 or a negative errno. */
int elf_map(struct elf_file *elf);

int elf_protection(const Elf64_Phdr *segment);

/* Where the program headers are in memory. */
uintptr_t elf_segments_address(const struct elf_file *elf);
