#include "compat/gprof/symbols.h"

#include <string.h>

#include "base/memory.h"
#include "formats/import/scan.h"
#include "resolve/demangle.h"
#include "resolve/elf_file.h"

struct reader {
    struct gprof_table *table;
    struct binary *executable;
    struct profile *names;
};

/* Whether all that follows its first dot is numbers, each perhaps after "clone" or "constprop". */
static bool has_plain_suffixes(const char *name) {
    for (const char *rest = strchrnul(name, '.'); *rest;) {
        if (!scan_text(&rest, ".clone.") && !scan_text(&rest, ".constprop.") && !scan_text(&rest, "."))
            return false;
        size_t digits = strspn(rest, "0123456789");
        if (!digits && *rest)
            return false;
        rest += digits;
    }
    return true;
}

/* GNU gprof 2.40 keeps a name with a suffix only if it would also keep the next name in the string table. */
static bool keeps_local(const char *name, const char *strings_end) {
    if (!*name || starts_with(name, "__gnu_compiled"))
        return false;
    for (; name < strings_end; name += strlen(name) + 1) {
        if (strchr(name, '$') || !has_plain_suffixes(name))
            return false;
        if (!strchr(name, '.'))
            break;
    }
    return true;
}

static bool is_in_code(const struct elf_file *file, const Elf64_Sym *symbol) {
    return symbol->st_shndx < file->sections.count &&
           file->sections.items[symbol->st_shndx].header.sh_flags & SHF_EXECINSTR;
}

static struct location locate(struct reader *reader, uint64_t address) {
    location_id id;
    binary_locate(reader->executable, reader->names, &address, 1, &id);
    struct location location = reader->names->locations.items[id];
    reader->names->locations.count--;
    return location;
}

static void set_name(struct gprof_table *table, struct symbol *symbol, const char *name) {
    CLEANUP_FREE char *demangled = table->options->mangled ? NULL : demangle_in_full(name);
    symbol->name = gprof_keep(table, name);
    symbol->shown = gprof_keep_printable(table, demangled ?: name);
}

static void add_functions(struct reader *reader, const struct elf_section *section, symbol_list *passed_over) {
    struct gprof_table *table = reader->table;
    const struct elf_file *file = binary_file(reader->executable);
    if (section->header.sh_link >= file->sections.count)
        return;
    struct span strings = elf_file_section_bytes(file, &file->sections.items[section->header.sh_link]);
    if (!strings.size || strings.bytes[strings.size - 1])
        return;
    Elf64_Sym entry;
    for (size_t i = 1; elf_file_read_symbol(file, elf_file_section_bytes(file, section), i, &entry); i++) {
        unsigned type = ELF64_ST_TYPE(entry.st_info), binding = ELF64_ST_BIND(entry.st_info);
        bool is_code = binding == STB_WEAK && !table->options->by_line ? type != STT_OBJECT : is_in_code(file, &entry);
        if (!is_code || entry.st_shndx == SHN_UNDEF || type == STT_GNU_IFUNC || entry.st_name >= strings.size)
            continue;
        const char *name = (const char *)strings.bytes + entry.st_name;
        struct symbol symbol = {
            .address = entry.st_value, .is_static = binding == STB_LOCAL, .is_function = type == STT_FUNC};
        if (symbol.is_static && table->options->no_statics)
            continue;
        set_name(table, &symbol, name);
        if (symbol.is_static && !keeps_local(name, (const char *)strings.bytes + strings.size)) {
            if (symbol.is_function)
                array_push(passed_over, symbol);
            continue;
        }
        struct location location = locate(reader, symbol.address);
        gprof_place(table, &symbol, profile_text(reader->names, location.file), location.line);
        array_push(&table->symbols, symbol);
    }
}

/* Debug info knows a constructor or destructor by the last of its aliases, C2 or D2. Maps addresses to symbols. */
static struct map find_last_aliases(const struct gprof_table *table) {
    struct map aliases = {0};
    for (uint32_t i = 0; i < table->symbols.count; i++) {
        const struct symbol *symbol = &table->symbols.items[i];
        if (starts_with(symbol->name, "_Z") &&
            strcmp(symbol->name, table->symbols.items[map_get_or_set(&aliases, symbol->address, i)].name) > 0)
            map_set(&aliases, symbol->address, i);
    }
    return aliases;
}

/* An inlined body is listed under its own function's name. */
static void add_lines(struct reader *reader) {
    const struct profile *names = reader->names;
    CLEANUP_MAP struct map aliases = find_last_aliases(reader->table);
    struct location last = {0};
    array_for_each (range, &binary_functions(reader->executable)->ranges) {
        for (uint64_t address = range->start; address < range->end; address++) {
            struct location location = locate(reader, address);
            if (location.inlined)
                location.function = names->inline_frames.items[location.inlined].function;
            if (!location.file || !location.line ||
                (location.file == last.file && location.line == last.line && location.function == last.function))
                continue;
            last = location;
            struct symbol symbol = {.address = address, .is_line = true};
            const struct function *function = &names->functions.items[location.function];
            uint32_t alias = map_get(&aliases, function->address);
            set_name(reader->table, &symbol,
                     alias == MAP_MISSING ? profile_text(names, function->symbol)
                                          : reader->table->symbols.items[alias].name);
            gprof_place(reader->table, &symbol, profile_text(names, location.file), location.line);
            array_push(&reader->table->symbols, symbol);
        }
    }
}

static size_t underscores(const struct symbol *symbol) {
    return symbol->name[0] != '_' ? 0 : symbol->name[1] != '_' ? 1 : 2;
}

/* Of several at one address, the one to keep comes first. */
static int compare_addresses(const struct gprof_table *table, uint32_t left, uint32_t right) {
    const struct symbol *first = &table->symbols.items[left], *second = &table->symbols.items[right];
    return COMPARE(first->address, second->address)           ?: COMPARE(first->is_line, second->is_line)
           ?: COMPARE(first->is_static, second->is_static)    ?: COMPARE(second->is_function, first->is_function)
           ?: COMPARE(underscores(first), underscores(second));
}

static void keep_one_at_each_address(struct gprof_table *table) {
    CLEANUP_ARRAY index_list order = {0};
    for (uint32_t i = 0; i < table->symbols.count; i++)
        array_push(&order, i);
    gprof_sort(table, &order, compare_addresses);
    CLEANUP_FREE struct symbol *all = TAKE(table->symbols.items);
    table->symbols.count = table->symbols.capacity = 0;
    for (size_t i = 0; i < order.count; i++)
        if (i == 0 || all[order.items[i]].address != all[order.items[i - 1]].address)
            array_push(&table->symbols, all[order.items[i]]);
}

static int compare_symbols(const void *left, const void *right) {
    return COMPARE(((const struct symbol *)left)->address, ((const struct symbol *)right)->address);
}

struct error *gprof_read_symbols(struct gprof_table *table, struct binary *executable, symbol_list *passed_over) {
    CLEANUP_PROFILE struct profile *names = profile_create();
    struct reader reader = {table, executable, names};
    const struct elf_section *section = elf_file_section_of_type(binary_file(executable), SHT_SYMTAB);
    if (section)
        add_functions(&reader, section, passed_over);
    if (!table->symbols.count)
        return error_create("%s: has no symbols; give the executable as it was before it was stripped",
                            binary_path(executable));
    if (table->options->by_line)
        add_lines(&reader);
    keep_one_at_each_address(table);
    array_sort(passed_over, compare_symbols);
    array_for_each (warning, &names->warnings)
        array_push(&table->notes, must_strdup(profile_text(names, warning->text)));
    return NULL;
}
