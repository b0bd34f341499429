#include "resolve/imports.h"

#include "base/memory.h"
#include "resolve/names.h"

static void add_relocations(struct imports *imports, int64_t table_tag, int64_t size_tag) {
    const struct elf_file *file = imports->file;
    struct span table = span_first(elf_file_dynamic_bytes(file, table_tag), elf_file_dynamic_value(file, size_tag));
    Elf64_Rela relocation;
    for (size_t i = 0; span_read(table, i, &relocation); i++) {
        uint32_t type = ELF64_R_TYPE(relocation.r_info);
        if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT)
            map_set(&imports->symbols_by_slot, relocation.r_offset, ELF64_R_SYM(relocation.r_info) & INT32_MAX);
    }
}

void imports_init(struct imports *imports, const struct elf_file *file) {
    *imports = (struct imports){.file = file};
    add_relocations(imports, DT_JMPREL, DT_PLTRELSZ);
    add_relocations(imports, DT_RELA, DT_RELASZ);
}

void imports_deinit(struct imports *imports) {
    map_deinit(&imports->symbols_by_slot);
}

char *imports_name_at(const struct imports *imports, uint64_t slot) {
    const struct elf_file *file = imports->file;
    uint32_t index = map_get(&imports->symbols_by_slot, slot);
    Elf64_Sym symbol;
    if (index == MAP_MISSING || !elf_file_read_symbol(file, elf_file_dynamic_bytes(file, DT_SYMTAB), index, &symbol))
        return NULL;
    struct span text = span_from(elf_file_dynamic_bytes(file, DT_STRTAB), symbol.st_name);
    if (!text.size)
        return NULL;
    CLEANUP_FREE char *name = must_strndup((const char *)text.bytes, text.size);
    return source_name(name, (struct name_hints){0});
}
