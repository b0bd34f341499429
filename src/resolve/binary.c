#include "resolve/binary.h"

#include <assert.h>
#include <errno.h>
#include <libdeflate.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "profile/builder.h"
#include "resolve/debug_search.h"
#include "resolve/debug_sections.h"
#include "resolve/landmarks.h"
#include "resolve/locator.h"

struct binary {
    struct elf_file *file;
    struct elf_file *debug_file; /* NULL if there is no separate one */
    struct download *download;   /* of the debug file, or NULL */
    struct error *download_error;
    uint64_t checksum;
    struct function_map functions;
    struct debug_info *debug_info; /* NULL before it is loaded, and if there is none */
    struct damage damage;
    struct locator locator;
    bool has_dwarf;
    bool is_loaded;
    bool was_overwritten;
    bool has_warned;
};

static void finish_download(struct binary *binary) {
    binary->debug_file = downloaded_debug_file(binary->download, binary->file->build_id, &binary->download_error);
    binary->has_dwarf = binary->debug_file && has_debug_sections(binary->debug_file);
}

static uint64_t checksum_of(struct span image) {
    return (uint64_t)image.size << 32 | libdeflate_crc32(0, image.bytes, image.size);
}

static struct binary *binary_create(struct elf_file *file) {
    struct binary *binary = must_calloc(1, sizeof *binary);
    binary->file = file;
    if (!has_debug_sections(file))
        binary->debug_file = find_debug_file(file, &binary->damage);
    binary->has_dwarf = has_debug_sections(binary->debug_file ? binary->debug_file : file);
    binary->checksum = *file->build_id ? 0 : checksum_of(file->image);
    if (!binary->has_dwarf && !binary->debug_file)
        binary->download = download_start(DOWNLOAD_DEBUG_INFO, file->build_id, NULL);
    /* A file that comes later is too late for the function map, but its DWARF still gives names and lines. */
    if (binary->download && download_wait(binary->download, WAITER_PROGRAM))
        finish_download(binary);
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
    download_destroy(binary->download);
    error_destroy(binary->download_error);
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

uint64_t binary_checksum(const struct binary *binary) {
    return binary->checksum;
}

int64_t binary_modified(const struct binary *binary) {
    return nanoseconds_of(binary->file->status.st_mtim);
}

const struct elf_file *binary_file(const struct binary *binary) {
    return binary->file;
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
    if (binary->download && !binary->debug_file && !binary->download_error)
        finish_download(binary);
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

const char *binary_main_program(struct binary *binary) {
    const struct function_map *map = &binary->functions;
    for (uint32_t function = 0; function < map->functions.count; function++) {
        if (strncmp(function_map_symbol(map, function), "MAIN__", strlen("MAIN__")) != 0)
            continue;
        struct debug_info *info = usable_debug_info(binary);
        const struct unit *unit = info ? debug_info_unit_at(info, map->functions.items[function].entry) : NULL;
        return unit ? unit->main_program : NULL;
    }
    return NULL;
}

static object_id add_object(const struct binary *binary, struct profile *profile) {
    struct object object = {.modified = binary_modified(binary), .checksum = binary->checksum};
    object.path = profile_string(profile, binary->file->path);
    object.build_id = profile_string(profile, binary->file->build_id);
    return profile_intern_object(profile, object);
}

void binary_locate(struct binary *binary, struct profile *profile, const uint64_t *addresses, size_t count,
                   location_id *locations) {
    if (count == 0)
        return;
    if (!binary->locator.profile)
        locator_init(&binary->locator, profile, binary->file, &binary->functions, add_object(binary, profile));
    assert(binary->locator.profile == profile);
    binary->locator.debug_info = usable_debug_info(binary);
    array_reserve(&profile->locations, profile->locations.count + count);
    for (size_t i = 0; i < count; i++)
        locations[i] = locator_add(&binary->locator, addresses[i]);

    if (binary->download_error && binary->download_error->errnum != ENOENT)
        profile_warn(profile, "some debug info could not be fetched, so names and lines may be missing: %s",
                     binary->download_error->message);
    if (binary->damage.count > 0 && !binary->has_warned) {
        binary->has_warned = true;
        profile_warn(profile, "%s: %zu %s in its debug info, so names and lines may be missing or wrong: %s",
                     binary->file->path, binary->damage.count, binary->damage.count == 1 ? "fault" : "faults",
                     binary->damage.first);
    }
}

static void add_line_rows(const struct binary *binary, const struct unit *unit, const char *path, line_rows *rows) {
    CLEANUP_MAP struct map is_wanted = {0}; /* by the address of a file's name */
    for (size_t row = 0; row < unit->row_count; row++) {
        struct source_place place = unit_row_place(unit, row);
        uint64_t address = unit_row_address(unit, row);
        if (!place.file || !place.line || !is_live_code(&binary->functions, address))
            continue;
        if (map_get(&is_wanted, (uintptr_t)place.file) == MAP_MISSING) {
            CLEANUP_FREE char *full_path = source_place_path(place);
            map_set(&is_wanted, (uintptr_t)place.file, strcmp(full_path, path) == 0);
        }
        bool has_code = row + 1 < unit->row_count && unit_row_address(unit, row + 1) > address;
        if (map_get(&is_wanted, (uintptr_t)place.file))
            array_push(rows, (struct line_row){address, place.line, has_code});
    }
}

void binary_line_rows(struct binary *binary, const uint64_t *addresses, size_t count, const char *path,
                      line_rows *rows) {
    struct debug_info *info = usable_debug_info(binary);
    CLEANUP_MAP struct map first_address_of_unit = {0};
    for (size_t i = 0; info && i < count; i++) {
        const struct unit *unit = debug_info_unit_at(info, addresses[i]);
        if (unit && map_get_or_set(&first_address_of_unit, (uintptr_t)unit, i) == i)
            add_line_rows(binary, unit, path, rows);
    }
}
