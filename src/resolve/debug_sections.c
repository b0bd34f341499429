#include "resolve/debug_sections.h"

#include <dwarf.h>
#include <libdeflate.h>
#include <string.h>
#include <zstd.h>

#include "base/memory.h"

enum {
    COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
    MAX_INFLATION = 1032,     /* the most that DEFLATE can reach */
};

/* "info" for .debug_info and .zdebug_info; NULL for a section that is not DWARF's. */
static const char *dwarf_section_kind(const char *name) {
    if (strncmp(name, ".debug_", strlen(".debug_")) == 0)
        return name + strlen(".debug_");
    return strncmp(name, ".zdebug_", strlen(".zdebug_")) == 0 ? name + strlen(".zdebug_") : NULL;
}

static bool is_needed_for_names(const char *kind) {
    static const char *const needed[] = {"info",        "abbrev", "line",    "line_str", "str",
                                         "str_offsets", "addr",   "aranges", "ranges",   "rnglists"};
    for (size_t i = 0; i < LENGTH_OF(needed); i++)
        if (strcmp(kind, needed[i]) == 0)
            return true;
    return false;
}

static bool is_needed_for_unwinding(const char *kind) {
    return strcmp(kind, "frame") == 0;
}

bool has_debug_sections(const struct elf_file *file) {
    return elf_file_section_named(file, ".debug_info") || elf_file_section_named(file, ".zdebug_info");
}

static bool inflate_into(uint32_t method, struct span packed, void *buffer, size_t size) {
    if (method == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(buffer, size, packed.bytes, packed.size) == size;
    struct libdeflate_decompressor *inflater = allocated(libdeflate_alloc_decompressor());
    bool is_whole = method == ELFCOMPRESS_ZLIB && libdeflate_zlib_decompress(inflater, packed.bytes, packed.size,
                                                                             buffer, size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole;
}

/* How many bytes the header takes, or 0 if they are not there. */
static size_t read_compression_header(const struct elf_file *file, struct span bytes, Elf64_Chdr *header) {
    if (file->word_size == sizeof(Elf64_Addr))
        return span_read(bytes, 0, header) ? sizeof *header : 0;
    Elf32_Chdr narrow;
    if (!span_read(bytes, 0, &narrow))
        return 0;
    *header = (Elf64_Chdr){.ch_type = narrow.ch_type, .ch_size = narrow.ch_size};
    return sizeof narrow;
}

/* Points libelf's view of the section at its inflated bytes. */
static bool inflate_section(struct elf_file *file, struct span bytes, Elf_Data *data) {
    Elf64_Chdr header;
    size_t header_size = read_compression_header(file, bytes, &header);
    if (!data || !header_size || header.ch_size / MAX_INFLATION > bytes.size)
        return false;
    /* The size is the file's claim, so failing to get it is damage, and no reason to abort. */
    void *buffer = calloc(header.ch_size + 1, 1);
    if (!buffer)
        return false;
    prefer_huge_pages(buffer, header.ch_size);
    array_push(&file->buffers, buffer);
    data->d_buf = buffer;
    data->d_size = header.ch_size;
    data->d_type = ELF_T_BYTE;
    return inflate_into(header.ch_type, span_from(bytes, header_size), buffer, header.ch_size);
}

/* False if libdw must not see the section. */
static bool prepare_section(struct elf_file *file, size_t index, bool (*is_needed)(const char *),
                            struct damage *damage) {
    const struct elf_section *section = &file->sections.items[index];
    /* Otherwise libdw would open the file that it names, and not check its build id. */
    if (strcmp(section->name, ".gnu_debugaltlink") == 0)
        return false;
    const char *kind = dwarf_section_kind(section->name);
    if (!kind || section->header.sh_type == SHT_NOBITS)
        return true;
    if (!is_needed(kind))
        return false;
    struct span bytes = elf_file_section_bytes(file, section);
    if (bytes.size == section->header.sh_size &&
        (!(section->header.sh_flags & SHF_COMPRESSED) ||
         inflate_section(file, bytes, elf_getdata(elf_getscn(file->elf, index), NULL))))
        return true;
    damage_note(damage, "%s cannot be read", section->name);
    return false;
}

static Dwarf *open_sections(struct elf_file *file, bool (*is_needed)(const char *), struct damage *damage) {
    for (size_t index = 0; index < file->sections.count; index++) {
        GElf_Shdr header = file->sections.items[index].header;
        if (!prepare_section(file, index, is_needed, damage))
            header.sh_type = SHT_NOBITS;
        else if (dwarf_section_kind(file->sections.items[index].name))
            header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        gelf_update_shdr(elf_getscn(file->elf, index), &header);
    }
    elf_file_release_pages(file);
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!dwarf)
        damage_note(damage, "%s", dwarf_errmsg(-1));
    else
        dwarf_new_oom_handler(dwarf, out_of_memory);
    return dwarf;
}

Dwarf *open_debug_sections(struct elf_file *file, struct damage *damage) {
    return open_sections(file, is_needed_for_names, damage);
}

Dwarf *open_debug_frame(struct elf_file *file) {
    if (!elf_file_section_named(file, ".debug_frame") && !elf_file_section_named(file, ".zdebug_frame"))
        return NULL;
    /* Damage here shows as cut stacks. */
    struct damage damage = {0};
    Dwarf *dwarf = open_sections(file, is_needed_for_unwinding, &damage);
    free(damage.first);
    return dwarf;
}

void move_discarded_lines(struct elf_file *file) {
    static const uint8_t set_address_zero[3 + sizeof(uint64_t)] = {0, 1 + sizeof(uint64_t), DW_LNE_set_address};
    const uint8_t far_top_byte = 0x7f;
    const struct elf_section *section = elf_file_section_named(file, ".debug_line");
    Elf_Data *data = section ? elf_getdata(elf_getscn(file->elf, section - file->sections.items), NULL) : NULL;
    if (!data || !data->d_buf)
        return;
    uint8_t *copy = memcpy(must_malloc(data->d_size + 1), data->d_buf, data->d_size);
    array_push(&file->buffers, copy);
    data->d_buf = copy;
    for (uint8_t *at = copy; (at = memmem(at, data->d_size - (at - copy), set_address_zero, sizeof set_address_zero));)
        at[sizeof set_address_zero - 1] = far_top_byte;
}
