/* Landmarks from the symbol tables, and the choice among aliases. */
#include <string.h>

#include "resolve/landmarks.h"

enum { VERSION_IS_HIDDEN = 0x8000 };

struct symbol_table {
    struct span symbols;
    struct span names;
    struct span versions;
};

/* Linkers put labels such as `etext` just past a section, and assemblers may keep their own. */
static bool is_code_label(const struct elf_file *file, const Elf64_Sym *symbol, const char *name) {
    if (symbol->st_shndx >= file->sections.count || strncmp(name, ".L", 2) == 0 || strncmp(name, ".annobin", 8) == 0)
        return false;
    const GElf_Shdr *section = &file->sections.items[symbol->st_shndx].header;
    return (section->sh_flags & SHF_EXECINSTR) && symbol->st_value - section->sh_addr < section->sh_size;
}

static enum landmark_kind symbol_kind(const Elf64_Sym *symbol) {
    if (symbol->st_size > 0)
        return LANDMARK_SIZED_SYMBOL;
    return symbol->st_info == ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE) ? LANDMARK_LOCAL_LABEL : LANDMARK_SIZELESS_SYMBOL;
}

static bool add_symbols(struct landmarks *landmarks, const struct elf_file *file, struct symbol_table table) {
    if (table.symbols.size == 0 || table.names.size == 0 || table.names.bytes[table.names.size - 1] != '\0')
        return false;
    uint32_t source_file = 0;
    Elf64_Sym symbol;
    for (uint32_t index = 0; elf_file_read_symbol(file, table.symbols, index, &symbol); index++) {
        if (symbol.st_name >= table.names.size)
            continue;
        const char *name = (const char *)table.names.bytes + symbol.st_name;
        int type = ELF64_ST_TYPE(symbol.st_info);
        int binding = ELF64_ST_BIND(symbol.st_info);
        /* GNU ld lists the globals that it made local after a file with no name. */
        if (type == STT_FILE)
            source_file = *name ? index : 0;
        if (symbol.st_name == 0 || symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS ||
            symbol.st_size > UINT32_MAX)
            continue;
        if (type != STT_FUNC && type != STT_GNU_IFUNC && !(type == STT_NOTYPE && is_code_label(file, &symbol, name)))
            continue;
        Elf64_Versym version = 0;
        span_read(table.versions, index, &version);
        array_push(&landmarks->all, (struct landmark){.start = symbol.st_value,
                                                      .size = (uint32_t)symbol.st_size,
                                                      .name = name,
                                                      .source_file = binding == STB_LOCAL ? source_file : 0,
                                                      .kind = symbol_kind(&symbol),
                                                      .binding = binding,
                                                      .is_ifunc = type == STT_GNU_IFUNC,
                                                      .is_old_version = (version & VERSION_IS_HIDDEN) != 0});
    }
    return true;
}

static struct symbol_table table_in_section(const struct elf_file *file, uint32_t type) {
    const struct elf_section *section = elf_file_section_of_type(file, type);
    if (!section || section->header.sh_link >= file->sections.count)
        return (struct symbol_table){0};
    return (struct symbol_table){.symbols = elf_file_section_bytes(file, section),
                                 .names = elf_file_section_bytes(file, &file->sections.items[section->header.sh_link])};
}

bool landmarks_add_symbol_table(struct landmarks *landmarks, const struct elf_file *file) {
    return add_symbols(landmarks, file, table_in_section(file, SHT_SYMTAB));
}

/* Only the hash tables tell how many symbols there are. In GNU's, the last one ends the last bucket's chain. */
static uint64_t count_dynamic_symbols(const struct elf_file *file) {
    uint32_t word = 0;
    if (span_read(elf_file_dynamic_bytes(file, DT_HASH), 1, &word))
        return word;
    struct {
        uint32_t bucket_count, first_symbol, bloom_words, bloom_shift;
    } header;
    struct span table = elf_file_dynamic_bytes(file, DT_GNU_HASH);
    if (!span_read(table, 0, &header))
        return 0;
    struct span buckets = span_from(table, sizeof header + header.bloom_words * (uint64_t)file->word_size);
    struct span chains = span_from(buckets, header.bucket_count * sizeof word);
    uint64_t last = 0;
    for (uint32_t i = 0; i < header.bucket_count && span_read(buckets, i, &word); i++)
        last = word > last ? word : last;
    while (span_read(chains, last - header.first_symbol, &word) && !(word & 1))
        last++;
    return last + 1;
}

void landmarks_add_dynamic_symbols(struct landmarks *landmarks, const struct elf_file *file) {
    struct symbol_table table = table_in_section(file, SHT_DYNSYM);
    if (table.symbols.size == 0) {
        table.symbols = span_first(elf_file_dynamic_bytes(file, DT_SYMTAB),
                                   count_dynamic_symbols(file) * elf_file_symbol_size(file));
        table.names = span_first(elf_file_dynamic_bytes(file, DT_STRTAB), elf_file_dynamic_value(file, DT_STRSZ));
    }
    table.versions = elf_file_dynamic_bytes(file, DT_VERSYM);
    add_symbols(landmarks, file, table);
}

/* `name@VERSION` is kept for old programs, and `name@@VERSION` is current. */
static bool is_old_version(const struct landmark *symbol) {
    const char *at = strchr(symbol->name, '@');
    return symbol->is_old_version || (at && at[1] != '@');
}

static int binding_rank(const struct landmark *symbol) {
    return symbol->binding == STB_LOCAL ? 2 : symbol->binding == STB_WEAK;
}

bool symbol_is_better_known(const struct landmark *symbol, const struct landmark *other) {
    int order = COMPARE(strspn(symbol->name, "_"), strspn(other->name, "_"));
    if (order == 0)
        order = COMPARE(symbol->binding == STB_LOCAL, other->binding == STB_LOCAL);
    if (order == 0)
        order = COMPARE(is_old_version(symbol), is_old_version(other));
    if (order == 0)
        order = COMPARE(binding_rank(symbol), binding_rank(other));
    if (order == 0)
        order = COMPARE(strcspn(symbol->name, "@"), strcspn(other->name, "@"));
    if (order == 0)
        order = strcmp(symbol->name, other->name);
    return order < 0;
}
