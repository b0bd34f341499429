/* Landmarks from a binary's layout: its sections, and the places where the kernel and the loader call in. */
#include <string.h>

#include "resolve/landmarks.h"

static void add_point(struct landmarks *landmarks, enum landmark_kind kind, uint64_t address) {
    if (address)
        array_push(&landmarks->all, (struct landmark){.kind = kind, .start = address});
}

static bool is_plt(const char *name) {
    return strcmp(name, ".plt") == 0 || strncmp(name, ".plt.", 5) == 0 || strcmp(name, ".iplt") == 0;
}

/* Some linkers leave the pointers zero in the file, and give their values only in relocations. */
static void add_relocated_pointers(struct landmarks *landmarks, const struct elf_file *file, uint64_t address,
                                   uint64_t size) {
    struct span relocations =
        span_first(elf_file_dynamic_bytes(file, DT_RELA), elf_file_dynamic_value(file, DT_RELASZ));
    Elf64_Rela relocation;
    for (size_t i = 0; span_read(relocations, i, &relocation); i++)
        if (relocation.r_offset - address < size && ELF64_R_SYM(relocation.r_info) == STN_UNDEF)
            add_point(landmarks, LANDMARK_ENTRY, (uint64_t)relocation.r_addend);
}

static void add_pointer_array(struct landmarks *landmarks, const struct elf_file *file, uint32_t section_type,
                              int64_t address_tag, int64_t size_tag) {
    const struct elf_section *section = elf_file_section_of_type(file, section_type);
    uint64_t address = section ? section->header.sh_addr : elf_file_dynamic_value(file, address_tag);
    uint64_t size = section ? section->header.sh_size : elf_file_dynamic_value(file, size_tag);
    struct span pointers = span_first(elf_file_bytes_at(file, address), size);
    bool has_zeros = false;
    uint64_t pointer = 0;
    for (size_t i = 0; elf_file_read_word(file, pointers, i, &pointer); i++) {
        add_point(landmarks, LANDMARK_ENTRY, pointer);
        has_zeros |= pointer == 0;
    }
    if (has_zeros)
        add_relocated_pointers(landmarks, file, address, size);
}

void landmarks_add_layout(struct landmarks *landmarks, const struct elf_file *file) {
    array_for_each (section, &file->sections) {
        const GElf_Shdr *header = &section->header;
        if (!(header->sh_flags & SHF_EXECINSTR) || header->sh_size == 0)
            continue;
        add_point(landmarks, LANDMARK_SECTION_EDGE, header->sh_addr);
        add_point(landmarks, LANDMARK_SECTION_EDGE, header->sh_addr + header->sh_size);
        if (is_plt(section->name))
            array_push(&landmarks->all, (struct landmark){.kind = LANDMARK_PLT,
                                                          .start = header->sh_addr,
                                                          .size = (uint32_t)header->sh_size,
                                                          .name = section->name});
    }
    add_point(landmarks, LANDMARK_ENTRY, file->entry);
    add_point(landmarks, LANDMARK_ENTRY, elf_file_dynamic_value(file, DT_INIT));
    add_point(landmarks, LANDMARK_ENTRY, elf_file_dynamic_value(file, DT_FINI));
    add_pointer_array(landmarks, file, SHT_PREINIT_ARRAY, DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ);
    add_pointer_array(landmarks, file, SHT_INIT_ARRAY, DT_INIT_ARRAY, DT_INIT_ARRAYSZ);
    add_pointer_array(landmarks, file, SHT_FINI_ARRAY, DT_FINI_ARRAY, DT_FINI_ARRAYSZ);
}
