#include "formats/gmon/fit.h"

#include <inttypes.h>
#include <string.h>

enum { DIRECT_CALL = 0xe8, DIRECT_CALL_SIZE = 5, INDIRECT_CALL = 0xff, LONGEST_CALL = 6 };

/* glibc rounds its histogram's ends to this many bytes. */
enum { RANGE_ROUNDING = 4 };

static bool is_x86(const struct elf_file *file) {
    GElf_Ehdr header;
    return gelf_getehdr(file->elf, &header) && (header.e_machine == EM_X86_64 || header.e_machine == EM_386);
}

/* The calls of mcount are `call rel32`, `call *disp32(...)`, or `call *%reg` in the large code model. */
static bool follows_call(const struct elf_file *file, uint64_t address) {
    struct span code = span_first(elf_file_bytes_at(file, address - LONGEST_CALL), LONGEST_CALL);
    return code.size && (code.bytes[0] == INDIRECT_CALL || code.bytes[LONGEST_CALL - DIRECT_CALL_SIZE] == DIRECT_CALL ||
                         code.bytes[LONGEST_CALL - 2] == INDIRECT_CALL);
}

/* A callee may be in a library. In a gmon.sum it is the function's start. */
size_t count_misfit_arcs(const struct gmon *file, const struct binary *executable) {
    const struct function_map *functions = binary_functions(executable);
    const struct elf_file *elf = binary_file(executable);
    bool can_read_code = is_x86(elf);
    size_t count = 0;
    array_for_each (arc, &file->arcs) {
        const struct code_range *callee = function_map_find(functions, arc->to);
        count += !function_map_find(functions, arc->from) ||
                 (callee && can_read_code && arc->to != callee->start && !follows_call(elf, arc->to));
    }
    return count;
}

/* The linker's `etext`, or 0 in a stripped file. */
static uint64_t end_of_text(const struct elf_file *file) {
    const struct elf_section *table = elf_file_section_of_type(file, SHT_SYMTAB);
    Elf64_Sym symbol;
    for (size_t i = 0; table && elf_file_read_symbol(file, elf_file_section_bytes(file, table), i, &symbol); i++)
        if (strcmp(elf_strptr(file->elf, table->header.sh_link, symbol.st_name) ?: "", "etext") == 0)
            return symbol.st_value;
    return 0;
}

/* A histogram covers the image from its start to the end of its code, unless the program called monstartup itself. */
struct error *check_histograms_fit(const struct gmon *file, const struct binary *executable, size_t misfit_arcs) {
    const struct elf_file *elf = binary_file(executable);
    const struct function_map *functions = binary_functions(executable);
    const GElf_Phdr *image = elf_file_segment_of_type(elf, PT_LOAD);
    if (!image || !functions->ranges.count)
        return error_create("cannot be from %s, which is no executable", elf->path);
    uint64_t code_start = functions->ranges.items[0].start;
    uint64_t code_end = functions->ranges.items[functions->ranges.count - 1].end;
    uint64_t text_end = end_of_text(elf);
    array_for_each (histogram, &file->histograms) {
        bool misses_code = histogram->high <= code_start || histogram->low >= code_end;
        bool ends_elsewhere = histogram->high - (text_end ?: code_end) >= RANGE_ROUNDING;
        bool should_end_there = text_end && histogram->low == image->p_vaddr;
        if (misses_code || (ends_elsewhere && (should_end_there || misfit_arcs)))
            return error_create("is from another binary, or another build: it covers code from 0x%" PRIx64
                                " to 0x%" PRIx64 ", and that of %s is from 0x%" PRIx64 " to 0x%" PRIx64,
                                histogram->low, histogram->high, elf->path, image->p_vaddr, text_end ?: code_end);
    }
    return NULL;
}

/* glibc rounds return addresses down to two words, which can move one into an earlier line or function. */
uint64_t find_call_site(const struct binary *executable, const struct gmon_arc *arc, uint64_t callee) {
    const struct elf_file *elf = binary_file(executable);
    for (unsigned offset = 0; offset < 2 * elf->word_size; offset++) {
        uint64_t site = arc->from + offset - DIRECT_CALL_SIZE;
        struct span code = elf_file_bytes_at(elf, site);
        int32_t distance;
        if (span_read(span_from(code, 1), 0, &distance) && code.bytes[0] == DIRECT_CALL &&
            site + DIRECT_CALL_SIZE + distance == callee)
            return site;
    }
    return arc->from;
}
