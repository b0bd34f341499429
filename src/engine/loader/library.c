#include "engine/loader/library.h"

#include "engine/loader/elf_file.h"
#include "engine/runtime/failure.h"
#include "engine/runtime/linux.h"

#include <string.h>

#ifndef DT_RELR
#define DT_RELRSZ 35
#define DT_RELR 36
#endif

static uintptr_t dynamic_value(const Elf64_Dyn *dynamic, int64_t tag) {
    while (dynamic->d_tag != DT_NULL && dynamic->d_tag != tag)
        dynamic++;
    return dynamic->d_tag == tag ? dynamic->d_un.d_val : 0;
}

static void missing_import(void) {
    engine_fail(0, "the Zydis library failed, or called a function that the engine lacks");
}

/* The checked variants take one more argument, which these ignore. */
static uintptr_t import(const char *name) {
    static const struct {
        const char *name;
        void (*function)(void);
    } offered[] = {
        {"memcpy", (void (*)(void))memcpy},       {"memmove", (void (*)(void))memmove},
        {"memset", (void (*)(void))memset},       {"memcmp", (void (*)(void))memcmp},
        {"strlen", (void (*)(void))strlen},       {"__memcpy_chk", (void (*)(void))memcpy},
        {"__memset_chk", (void (*)(void))memset},
    };
    for (size_t index = 0; index < sizeof offered / sizeof *offered; index++)
        if (!strcmp(name, offered[index].name))
            return (uintptr_t)offered[index].function;
    return (uintptr_t)missing_import;
}

static void apply_relocations(const struct library *library, uintptr_t address, size_t size) {
    const Elf64_Rela *relocations = (const Elf64_Rela *)(library->bias + address);
    for (size_t index = 0; index < size / sizeof *relocations; index++) {
        const Elf64_Rela *relocation = &relocations[index];
        const Elf64_Sym *symbol = &library->symbols[ELF64_R_SYM(relocation->r_info)];
        uint32_t type = ELF64_R_TYPE(relocation->r_info);
        uintptr_t value = library->bias;
        if (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT)
            value = symbol->st_shndx ? library->bias + symbol->st_value : import(library->names + symbol->st_name);
        else if (type != R_X86_64_RELATIVE)
            engine_fail(0, "the Zydis library has a relocation of type %d, which the engine cannot apply", (int)type);
        *(uintptr_t *)(library->bias + relocation->r_offset) = value + (uintptr_t)relocation->r_addend;
    }
}

/* An even entry is an address to relocate; an odd one is a bitmap of the 63 words that follow. */
static void apply_packed_relocations(uintptr_t bias, uintptr_t address, size_t size) {
    const uint64_t *entries = (const uint64_t *)(bias + address);
    uintptr_t *next = (uintptr_t *)bias;
    for (size_t index = 0; index < size / sizeof *entries; index++) {
        if (entries[index] % 2 == 0) {
            next = (uintptr_t *)(bias + entries[index]);
            *next++ += bias;
            continue;
        }
        for (int bit = 1; bit < 64; bit++, next++)
            if (entries[index] >> bit & 1)
                *next += bias;
    }
}

static struct library link_library(uintptr_t bias, const Elf64_Dyn *dynamic) {
    struct library library = {
        .bias = bias,
        .symbols = (const Elf64_Sym *)(bias + dynamic_value(dynamic, DT_SYMTAB)),
        .names = (const char *)(bias + dynamic_value(dynamic, DT_STRTAB)),
        .gnu_hash =
            dynamic_value(dynamic, DT_GNU_HASH) ? (const uint32_t *)(bias + dynamic_value(dynamic, DT_GNU_HASH)) : NULL,
    };
    apply_packed_relocations(bias, dynamic_value(dynamic, DT_RELR), dynamic_value(dynamic, DT_RELRSZ));
    apply_relocations(&library, dynamic_value(dynamic, DT_RELA), dynamic_value(dynamic, DT_RELASZ));
    apply_relocations(&library, dynamic_value(dynamic, DT_JMPREL), dynamic_value(dynamic, DT_PLTRELSZ));
    return library;
}

void library_relocate_engine(void) {
    extern const Elf64_Dyn engine_dynamic[] __asm__("_DYNAMIC") __attribute__((visibility("hidden")));
    link_library((uintptr_t)engine_header, engine_dynamic);
}

struct library library_load(int file) {
    struct elf_file elf;
    const char *problem = elf_read(&elf, file);
    if (problem || !elf_segment(&elf, PT_DYNAMIC))
        engine_fail(0, "the Zydis library is %s", problem ? problem : "not a shared library");
    int error = elf_map(&elf);
    if (error)
        engine_fail(-error, "the engine cannot map the Zydis library");
    LINUX(SYS_close, file);
    return link_library(elf.bias, (const Elf64_Dyn *)(elf.bias + elf_segment(&elf, PT_DYNAMIC)->p_vaddr));
}

/* The GNU hash table's chains run over every defined symbol, and the lowest bit marks the end of each. */
void *library_function(const struct library *library, const char *name) {
    const uint32_t *table = library->gnu_hash;
    ENGINE_ASSERT(table);
    uint32_t bucket_count = table[0], first_symbol = table[1], bloom_words = table[2];
    const uint32_t *buckets = table + 4 + 2 * (size_t)bloom_words, *chains = buckets + bucket_count;
    for (uint32_t bucket = 0; bucket < bucket_count; bucket++)
        for (uint32_t index = buckets[bucket]; index; index = chains[index - first_symbol] & 1 ? 0 : index + 1)
            if (!strcmp(library->names + library->symbols[index].st_name, name))
                return (void *)(library->bias + library->symbols[index].st_value);
    engine_fail(0, "the Zydis library has no function %s", name);
}
