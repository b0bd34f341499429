#include "resolve/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

static struct elf_file *new_file(const char *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    struct elf_file *file = must_calloc(1, sizeof *file);
    file->path = must_strdup(path);
    return file;
}

char *build_id_text(const uint8_t *bytes, size_t size) {
    char *text = must_calloc(2 * size + 1, 1);
    for (size_t i = 0; i < size; i++)
        (void)snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return text;
}

/* A program runs without its section headers, so damaged ones are left empty. */
static void read_sections(struct elf_file *file) {
    size_t count = 0;
    size_t names = 0;
    if (elf_getshdrnum(file->elf, &count) != 0 || elf_getshdrstrndx(file->elf, &names) != 0)
        return;
    for (size_t index = 0; index < count; index++) {
        struct elf_section section = {0};
        if (gelf_getshdr(elf_getscn(file->elf, index), &section.header))
            section.name = elf_strptr(file->elf, names, section.header.sh_name);
        if (!section.name)
            section.name = "";
        array_push(&file->sections, section);
    }
}

static struct error *read_headers(struct elf_file *file) {
    GElf_Ehdr header;
    if (!file->elf || !gelf_getehdr(file->elf, &header))
        return error_create("%s: not an ELF file", file->path);
    if (header.e_ident[EI_DATA] != ELFDATA2LSB)
        return error_create("%s: not a little-endian ELF file", file->path);
    file->word_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? sizeof(Elf64_Addr) : sizeof(Elf32_Addr);
    file->entry = header.e_entry;
    file->image.bytes = (const uint8_t *)elf_rawfile(file->elf, &file->image.size);

    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(file->elf, index, &segment); index++)
        array_push(&file->segments, segment);
    read_sections(file);

    const void *id = NULL;
    ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
    file->build_id = build_id_text(id, id_size > 0 ? (size_t)id_size : 0);
    return NULL;
}

struct error *elf_file_create(int fd, const char *path, struct elf_file **result) {
    CLEANUP_ELF_FILE struct elf_file *file = new_file(path);
    if (fstat(fd, &file->status) != 0)
        return error_from_errno(errno, "%s", path);
    if (S_ISREG(file->status.st_mode))
        file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    TRY(read_headers(file));
    *result = TAKE(file);
    return NULL;
}

void elf_file_forget_descriptor(struct elf_file *file) {
    elf_cntl(file->elf, ELF_C_FDDONE);
}

struct error *elf_file_create_from_image(struct span image, const char *name, struct elf_file **result) {
    CLEANUP_ELF_FILE struct elf_file *file = new_file(name);
    char *copy = memcpy(must_malloc(image.size + 1), image.bytes, image.size);
    array_push(&file->buffers, copy);
    file->elf = elf_memory(copy, image.size);
    TRY(read_headers(file));
    *result = TAKE(file);
    return NULL;
}

struct error *elf_file_open(const char *path, struct elf_file **result) {
    CLEANUP_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_from_errno(errno, "%s", path);
    TRY(elf_file_create(fd, path, result));
    elf_file_forget_descriptor(*result);
    return NULL;
}

void elf_file_destroy(struct elf_file *file) {
    if (!file)
        return;
    elf_end(file->elf);
    array_for_each (buffer, &file->buffers) {
        free(*buffer);
    }
    array_deinit(&file->buffers);
    array_deinit(&file->segments);
    array_deinit(&file->sections);
    free(file->build_id);
    free(file->path);
    free(file);
}

bool elf_file_is_same(const struct elf_file *file, const struct stat *status) {
    return file->status.st_dev == status->st_dev && file->status.st_ino == status->st_ino;
}

bool elf_file_was_overwritten(const struct elf_file *file) {
    struct stat now;
    return stat(file->path, &now) == 0 && elf_file_is_same(file, &now) &&
           (now.st_size != file->status.st_size || now.st_mtim.tv_sec != file->status.st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != file->status.st_mtim.tv_nsec);
}

void elf_file_release_pages(const struct elf_file *file) {
    /* Where libelf could not map the file it has read it into a block of malloc's, which starts after a header. */
    if (file->status.st_size > 0 && (uintptr_t)file->image.bytes % (uintptr_t)getpagesize() == 0)
        madvise((void *)file->image.bytes, file->image.size, MADV_DONTNEED);
}

const struct elf_section *elf_file_section_named(const struct elf_file *file, const char *name) {
    array_for_each (section, &file->sections) {
        if (section->header.sh_type != SHT_NOBITS && strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type) {
    array_for_each (section, &file->sections) {
        if (section->header.sh_type == type)
            return section;
    }
    return NULL;
}

const GElf_Phdr *elf_file_segment_of_type(const struct elf_file *file, uint32_t type) {
    array_for_each (segment, &file->segments) {
        if (segment->p_type == type)
            return segment;
    }
    return NULL;
}

struct span elf_file_section_bytes(const struct elf_file *file, const struct elf_section *section) {
    if (!section || section->header.sh_type == SHT_NOBITS)
        return (struct span){0};
    return span_first(span_from(file->image, section->header.sh_offset), section->header.sh_size);
}

struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address) {
    array_for_each (segment, &file->segments) {
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return span_from(span_first(span_from(file->image, segment->p_offset), segment->p_filesz),
                             address - segment->p_vaddr);
    }
    return (struct span){0};
}

uint64_t elf_file_dynamic_value(const struct elf_file *file, int64_t tag) {
    const GElf_Phdr *segment = elf_file_segment_of_type(file, PT_DYNAMIC);
    if (!segment)
        return 0;
    struct span entries = elf_file_bytes_at(file, segment->p_vaddr);
    uint64_t word = 0;
    for (size_t i = 0; elf_file_read_word(file, entries, i, &word) && word != DT_NULL; i += 2)
        if (word == (uint64_t)tag)
            return elf_file_read_word(file, entries, i + 1, &word) ? word : 0;
    return 0;
}

struct span elf_file_dynamic_bytes(const struct elf_file *file, int64_t tag) {
    uint64_t address = elf_file_dynamic_value(file, tag);
    return address ? elf_file_bytes_at(file, address) : (struct span){0};
}

bool elf_file_read_word(const struct elf_file *file, struct span words, size_t index, uint64_t *word) {
    *word = 0;
    return span_read_item(words, index, word, file->word_size);
}

size_t elf_file_symbol_size(const struct elf_file *file) {
    return file->word_size == sizeof(Elf64_Addr) ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

bool elf_file_read_symbol(const struct elf_file *file, struct span table, size_t index, Elf64_Sym *symbol) {
    if (file->word_size == sizeof(Elf64_Addr))
        return span_read(table, index, symbol);
    Elf32_Sym narrow;
    if (!span_read(table, index, &narrow))
        return false;
    *symbol =
        (Elf64_Sym){narrow.st_name, narrow.st_info, narrow.st_other, narrow.st_shndx, narrow.st_value, narrow.st_size};
    return true;
}
