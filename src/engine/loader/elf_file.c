#include "engine/loader/elf_file.h"

#include "engine/runtime/fixed_layout.h"
#include "engine/runtime/linux.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static const char cut_short[] = "an ELF file that is cut short (truncated)";
static const char damaged[] = "an ELF file with damaged headers";

#define FOR_EACH_SEGMENT(segment, elf) \
    for (const Elf64_Phdr *segment = (elf)->segments; segment < (elf)->segments + (elf)->header.e_phnum; segment++)

static const char *check_header(const Elf64_Ehdr *header) {
    if (header->e_ident[EI_CLASS] == ELFCLASS32 && (header->e_machine == EM_386 || header->e_machine == EM_X86_64))
        return "a 32-bit program, and only x86-64 programs can be counted";
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64)
        return "a program for another processor architecture, and only x86-64 programs can be counted";
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return "an ELF file, but not an executable";
    if (header->e_phentsize != sizeof(Elf64_Phdr) || !header->e_phnum || header->e_phnum > MOST_SEGMENTS)
        return damaged;
    return NULL;
}

static const char *check_segments(const struct elf_file *elf, uint64_t file_size) {
    const uint64_t address_space = UINT64_C(1) << 47;
    uint64_t previous = 0;
    FOR_EACH_SEGMENT(segment, elf) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_filesz > segment->p_memsz || segment->p_memsz >= address_space ||
            segment->p_vaddr >= address_space || segment->p_vaddr < previous ||
            (segment->p_filesz && (segment->p_vaddr - segment->p_offset) % PAGE_BYTES))
            return damaged;
        if (segment->p_filesz && (segment->p_offset > file_size || segment->p_filesz > file_size - segment->p_offset))
            return cut_short;
        previous = segment->p_vaddr;
    }
    return elf_segment(elf, PT_LOAD) ? NULL : damaged;
}

const char *elf_read(struct elf_file *elf, int file) {
    struct stat status = {0};
    elf->file = file;
    elf->header = (Elf64_Ehdr){0};
    long size = LINUX(SYS_pread64, file, &elf->header, sizeof elf->header, 0);
    if (memcmp(elf->header.e_ident, ELFMAG, SELFMAG) != 0)
        return "neither an ELF program nor a #! script";
    if (size != sizeof elf->header)
        return cut_short;
    const char *problem = check_header(&elf->header);
    if (problem)
        return problem;
    size = elf->header.e_phnum * (long)sizeof(Elf64_Phdr);
    if (LINUX(SYS_pread64, file, elf->segments, size, elf->header.e_phoff) != size)
        return cut_short;
    LINUX(SYS_fstat, file, &status);
    return check_segments(elf, (uint64_t)status.st_size);
}

const Elf64_Phdr *elf_segment(const struct elf_file *elf, uint32_t type) {
    FOR_EACH_SEGMENT(segment, elf) {
        if (segment->p_type == type)
            return segment;
    }
    return NULL;
}

bool elf_read_interpreter(const struct elf_file *elf, char *path, size_t size) {
    const Elf64_Phdr *segment = elf_segment(elf, PT_INTERP);
    path[0] = '\0';
    return !segment ||
           (segment->p_filesz >= 2 && segment->p_filesz <= size &&
            LINUX(SYS_pread64, elf->file, path, segment->p_filesz, segment->p_offset) == (long)segment->p_filesz &&
            !path[segment->p_filesz - 1]);
}

int elf_protection(const Elf64_Phdr *segment) {
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_READ | PROT_EXEC : 0);
}

static long unmap(uintptr_t start, uintptr_t end) {
    return start < end ? LINUX(SYS_munmap, start, end - start) : 0;
}

/* Takes room for all the segments, and sets the bias. */
static long reserve(struct elf_file *elf) {
    uintptr_t low = page_down(elf_segment(elf, PT_LOAD)->p_vaddr), high = low, alignment = PAGE_BYTES;
    FOR_EACH_SEGMENT(segment, elf) {
        if (segment->p_type != PT_LOAD)
            continue;
        high =
            page_up(segment->p_vaddr + segment->p_memsz) > high ? page_up(segment->p_vaddr + segment->p_memsz) : high;
        if (segment->p_align > alignment && !(segment->p_align & (segment->p_align - 1)))
            alignment = segment->p_align;
    }
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    elf->bias = 0;
    if (elf->header.e_type == ET_EXEC)
        return LINUX(SYS_mmap, low, high - low, PROT_NONE, flags | MAP_FIXED_NOREPLACE, -1, 0);

    size_t size = high - low + alignment - PAGE_BYTES;
    long start = fixed_layout_reserve(size);
    if (linux_failed(start))
        return start;
    elf->bias = ((uintptr_t)start - low + alignment - 1) & -alignment;
    unmap((uintptr_t)start, elf->bias + low);
    return unmap(elf->bias + high, (uintptr_t)start + size);
}

static long map_segment(const struct elf_file *elf, const Elf64_Phdr *segment) {
    uintptr_t address = elf->bias + segment->p_vaddr, start = page_down(address);
    uintptr_t file_end = address + segment->p_filesz, end = page_up(address + segment->p_memsz);
    int protection = elf_protection(segment);
    if (segment->p_filesz) {
        long result = LINUX(SYS_mmap, start, file_end - start, protection, MAP_PRIVATE | MAP_FIXED, elf->file,
                            page_down(segment->p_offset));
        if (linux_failed(result))
            return result;
        start = page_up(file_end);
        if (segment->p_memsz > segment->p_filesz && (protection & PROT_WRITE))
            memset((void *)file_end, 0, start - file_end);
    }
    return start < end ? LINUX(SYS_mmap, start, end - start, protection, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0)
                       : 0;
}

int elf_map(struct elf_file *elf) {
    long result = reserve(elf);
    uintptr_t mapped_end = UINTPTR_MAX;
    FOR_EACH_SEGMENT(segment, elf) {
        if (segment->p_type != PT_LOAD || linux_failed(result))
            continue;
        unmap(mapped_end, page_down(elf->bias + segment->p_vaddr));
        result = map_segment(elf, segment);
        mapped_end = page_up(elf->bias + segment->p_vaddr + segment->p_memsz);
    }
    return linux_failed(result) ? (int)result : 0;
}

uintptr_t elf_segments_address(const struct elf_file *elf) {
    FOR_EACH_SEGMENT(segment, elf) {
        if (segment->p_type == PT_LOAD && elf->header.e_phoff - segment->p_offset < segment->p_filesz)
            return elf->bias + segment->p_vaddr + elf->header.e_phoff - segment->p_offset;
    }
    return elf->bias;
}
