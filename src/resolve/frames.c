/* Landmarks from .eh_frame, whose entries bound functions even in a stripped binary. libdw splits the section into
 * entries, but leaves their addresses encoded. The format is in the Linux Standard Base, "Exception Frames". */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/map.h"
#include "resolve/landmarks.h"

enum { ENCODING_FORMAT = 0x0f, ENCODING_BASE = 0x70, CFA_PRIMARY_OPCODE = 0xc0 };

/* What entries take from their common entry (CIE), packed to be a map's value. */
enum { COMMON_ENCODING = 0xff, COMMON_HAS_AUGMENTATION = 0x100, COMMON_IS_SIGNAL_FRAME = 0x200 };

/* A read past the end gives zeros and sets `failed`. */
struct cursor {
    struct span rest;
    uint64_t address;
    bool failed;
};

static void skip(struct cursor *cursor, uint64_t size) {
    cursor->failed |= size > cursor->rest.size;
    cursor->rest = span_from(cursor->rest, size);
    cursor->address += size;
}

static inline uint64_t read_unsigned(struct cursor *cursor, size_t size) {
    uint64_t value = 0;
    span_read_item(cursor->rest, 0, &value, size);
    skip(cursor, size);
    return value;
}

static uint64_t read_uleb(struct cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = read_unsigned(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

static uint64_t read_number(struct cursor *cursor, unsigned encoding) {
    switch (encoding & ENCODING_FORMAT) {
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)read_unsigned(cursor, 4);
    case DW_EH_PE_udata4:
        return read_unsigned(cursor, 4);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return read_unsigned(cursor, 8);
    default:
        cursor->failed = true;
        return 0;
    }
}

static uint64_t read_address(struct cursor *cursor, unsigned encoding) {
    uint64_t base = (encoding & ENCODING_BASE) == DW_EH_PE_pcrel ? cursor->address : 0;
    return base + read_number(cursor, encoding);
}

static uint32_t read_common_entry(const Dwarf_CIE *entry) {
    if (entry->augmentation[0] != 'z')
        return DW_EH_PE_absptr;
    uint32_t common = COMMON_HAS_AUGMENTATION;
    struct cursor data = {.rest = {entry->augmentation_data, entry->augmentation_data_size}};
    for (const char *letter = entry->augmentation + 1; *letter; letter++) {
        if (*letter == 'R')
            common |= read_unsigned(&data, 1);
        else if (*letter == 'P')
            read_number(&data, read_unsigned(&data, 1));
        else if (*letter == 'L')
            skip(&data, 1);
        else if (*letter == 'S')
            common |= COMMON_IS_SIGNAL_FRAME;
    }
    return common;
}

/* Whether the stack already has a frame at the first instruction, which no call can bring about. */
static bool starts_inside_frame(struct cursor *rules) {
    while (rules->rest.size > 0) {
        uint64_t opcode = read_unsigned(rules, 1);
        if ((opcode & CFA_PRIMARY_OPCODE) == DW_CFA_offset || opcode == DW_CFA_def_cfa_register ||
            opcode == DW_CFA_def_cfa_expression)
            return true;
        if (opcode == DW_CFA_def_cfa)
            read_uleb(rules);
        else if (opcode != DW_CFA_def_cfa_offset)
            return false;
        if (read_uleb(rules) > sizeof(uint64_t))
            return true;
    }
    return false;
}

static struct cursor find_eh_frame(const struct elf_file *file) {
    const struct elf_section *section = elf_file_section_named(file, ".eh_frame");
    if (section)
        return (struct cursor){.rest = elf_file_section_bytes(file, section), .address = section->header.sh_addr};
    const GElf_Phdr *segment = elf_file_segment_of_type(file, PT_GNU_EH_FRAME);
    if (!segment)
        return (struct cursor){0};
    struct cursor header = {.rest = elf_file_bytes_at(file, segment->p_vaddr), .address = segment->p_vaddr};
    skip(&header, 1); /* the version */
    unsigned encoding = read_unsigned(&header, 1);
    skip(&header, 2); /* the search table's encodings */
    uint64_t address = read_address(&header, encoding);
    return header.failed ? (struct cursor){0}
                         : (struct cursor){.rest = elf_file_bytes_at(file, address), .address = address};
}

/* GCC writes a cold part's entry right after its function's, and linkers put cold code before the rest. */
static bool is_cold_part(const struct landmark *frame, const struct landmark *previous, struct cursor *rules) {
    return frame->start < previous->start && !previous->parent && starts_inside_frame(rules);
}

void landmarks_add_frames(struct landmarks *landmarks, const struct elf_file *file) {
    struct cursor section = find_eh_frame(file);
    if (section.rest.size == 0)
        return;
    Elf_Data data = {.d_buf = (void *)section.rest.bytes, .d_size = section.rest.size};
    CLEANUP_MAP struct map commons = {0};
    struct landmark previous = {0};
    Dwarf_Off previous_common = 0;
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next = 0;; offset = next) {
        int status = dwarf_next_cfi(file->image.bytes, &data, true, offset, &next, &entry);
        /* After an entry that it cannot read, libdw moves on if it knows where the next one starts. */
        if (status > 0 || next <= offset)
            break;
        if (status < 0)
            continue;
        if (dwarf_cfi_cie_p(&entry)) {
            map_set(&commons, offset, read_common_entry(&entry.cie));
            continue;
        }
        uint32_t common = map_get(&commons, entry.fde.CIE_pointer);
        if (common == MAP_MISSING || entry.fde.end < entry.fde.start)
            continue;
        struct cursor body = {.rest = {entry.fde.start, (size_t)(entry.fde.end - entry.fde.start)},
                              .address = section.address + (uint64_t)(entry.fde.start - section.rest.bytes)};
        struct landmark frame = {.kind = LANDMARK_FRAME, .start = read_address(&body, common & COMMON_ENCODING)};
        frame.size = (uint32_t)read_number(&body, common & COMMON_ENCODING);
        if (common & COMMON_HAS_AUGMENTATION)
            skip(&body, read_uleb(&body));
        if (body.failed || frame.size == 0)
            continue;
        if (entry.fde.CIE_pointer == previous_common && !(common & COMMON_IS_SIGNAL_FRAME) &&
            is_cold_part(&frame, &previous, &body))
            frame.parent = previous.start;
        array_push(&landmarks->all, frame);
        previous = frame;
        previous_common = entry.fde.CIE_pointer;
    }
}
