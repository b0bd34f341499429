#include "resolve/binary.h"

#include <assert.h>

#include "base/memory.h"
#include "profile/builder.h"
#include "resolve/debug_search.h"
#include "resolve/debug_sections.h"
#include "resolve/landmarks.h"
#include "resolve/locator.h"

struct binary {
    struct elf_file *file;
    struct elf_file *debug_file; /* NULL if there is no separate one */
    struct function_map functions;
    struct debug_info *debug_info; /* NULL before it is loaded, and if there is none */
    struct damage damage;
    struct locator locator;
    bool has_dwarf;
    bool is_loaded;
    bool was_overwritten;
    bool has_warned;
};

static struct binary *binary_create(struct elf_file *file) {
    struct binary *binary = must_calloc(1, sizeof *binary);
    binary->file = file;
    if (!has_debug_sections(file))
        binary->debug_file = find_debug_file(file, &binary->damage);
    binary->has_dwarf = has_debug_sections(binary->debug_file ? binary->debug_file : file);
    if (binary->debug_file && binary->debug_file->sections.count == 0)
        damage_note(&binary->damage, "%s is cut short", binary->debug_file->path);
    function_map_init(&binary->functions, file, binary->debug_file);
    elf_file_release_pages(file);
    if (binary->debug_file)
        elf_file_release_pages(binary->debug_file);
    return binary;
}

struct error *binary_open(int fd, const char *path, struct binary **result) {
    CLEANUP_CLOSE int owned_fd = fd;
    struct elf_file *file = NULL;
    TRY(elf_file_create(owned_fd, path, &file));
    elf_file_forget_descriptor(file);
    *result = binary_create(file);
    return NULL;
}

struct error *binary_open_image(const void *image, size_t size, const char *name, struct binary **result) {
    struct elf_file *file = NULL;
    TRY(elf_file_create_from_image((struct span){image, size}, name, &file));
    *result = binary_create(file);
    return NULL;
}

void binary_destroy(struct binary *binary) {
    if (!binary)
        return;
    locator_deinit(&binary->locator);
    debug_info_destroy(binary->debug_info);
    function_map_deinit(&binary->functions);
    elf_file_destroy(binary->debug_file);
    elf_file_destroy(binary->file);
    free(binary->damage.first);
    free(binary);
}

const char *binary_path(const struct binary *binary) {
    return binary->file->path;
}

const char *binary_build_id(const struct binary *binary) {
    return binary->file->build_id;
}

const struct function_map *binary_functions(const struct binary *binary) {
    return &binary->functions;
}

bool binary_address_of_offset(const struct binary *binary, uint64_t offset, uint64_t *address) {
    uint64_t page_mask = (uint64_t)getpagesize() - 1;
    bool found = false;
    array_for_each (segment, &binary->file->segments) {
        if (segment->p_type != PT_LOAD || offset < (segment->p_offset & ~page_mask) ||
            offset >= segment->p_offset + segment->p_filesz)
            continue;
        *address = segment->p_vaddr - segment->p_offset + offset;
        found = true;
        /* lld and mold let segments share a page of the file. */
        if (segment->p_flags & PF_X)
            break;
    }
    return found;
}

/* NULL if there is none, or if it is no longer safe to read. */
static struct debug_info *usable_debug_info(struct binary *binary) {
    struct elf_file *file = binary->debug_file ? binary->debug_file : binary->file;
    if (!binary->has_dwarf || binary->was_overwritten)
        return NULL;
    if (elf_file_was_overwritten(file)) {
        binary->was_overwritten = true;
        damage_note(&binary->damage, "%s was overwritten during the run", file->path);
        return NULL;
    }
    if (!binary->is_loaded)
        binary->debug_info = debug_info_create(file, &binary->functions, &binary->damage);
    binary->is_loaded = true;
    return binary->debug_info;
}

void binary_load_debug_info(struct binary *binary) {
    usable_debug_info(binary);
}

void binary_warm_up(struct binary *binary, const uint64_t *addresses, size_t count) {
    struct debug_info *info = usable_debug_info(binary);
    for (size_t i = 0; info && i < count; i++) {
        const struct code_range *range = function_map_find(&binary->functions, addresses[i]);
        if (range && !range->is_plt)
            debug_info_unit_at(info, addresses[i]);
    }
}

void binary_locate(struct binary *binary, struct profile *profile, const uint64_t *addresses, size_t count,
                   location_id *locations) {
    if (count == 0)
        return;
    if (!binary->locator.profile)
        locator_init(&binary->locator, profile, binary->file, &binary->functions);
    assert(binary->locator.profile == profile);
    binary->locator.debug_info = usable_debug_info(binary);
    array_reserve(&profile->locations, profile->locations.count + count);
    for (size_t i = 0; i < count; i++)
        locations[i] = locator_add(&binary->locator, addresses[i]);

    if (binary->damage.count > 0 && !binary->has_warned) {
        binary->has_warned = true;
        profile_warn(profile, "%s: %zu %s in its debug info, so names and lines may be missing or wrong: %s",
                     binary->file->path, binary->damage.count, binary->damage.count == 1 ? "fault" : "faults",
                     binary->damage.first);
    }
}
