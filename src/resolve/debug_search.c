#include "resolve/debug_search.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <libdeflate.h>
#include <libgen.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct search {
    const struct elf_file *origin;
    const char *build_id;
    bool has_crc;
    uint32_t crc;
    text_list paths; /* to try, in order */
};

static bool matches(const struct search *search, const struct elf_file *candidate) {
    if (*search->build_id && *candidate->build_id)
        return strcmp(search->build_id, candidate->build_id) == 0;
    return search->has_crc && libdeflate_crc32(0, candidate->image.bytes, candidate->image.size) == search->crc;
}

/* Adds DEBUG_DIR/FOLDER/NAME for each of the user's debug folders, then the system's. */
static void add_under_debug_dirs(struct search *search, const char *folder, const char *name) {
    const char *user_dirs = getenv("TACHO_DEBUG_DIRS");
    CLEANUP_FREE char *dirs = must_asprintf("%s:" SYSTEM_DEBUG_DIR, user_dirs ? user_dirs : "");
    char *rest = NULL;
    for (char *dir = strtok_r(dirs, ":", &rest); dir; dir = strtok_r(NULL, ":", &rest))
        array_push(&search->paths, must_asprintf("%s%s/%s", dir, folder, name));
}

static void add_build_id_paths(struct search *search) {
    if (!*search->build_id)
        return;
    CLEANUP_FREE char *name = must_asprintf("%.2s/%s.debug", search->build_id, search->build_id + 2);
    add_under_debug_dirs(search, "/.build-id", name);
}

/* Links are followed, since names in a file are relative to where it really is. */
static char *folder_of(const char *path) {
    CLEANUP_FREE char *real = realpath(path, NULL);
    if (!real)
        real = must_strdup(path);
    return must_strdup(dirname(real));
}

static struct elf_file *finish_search(struct search *search, struct damage *damage) {
    struct elf_file *found = NULL;
    const char *wrong_path = NULL;
    for (size_t i = 0; i < search->paths.count && !found; i++) {
        CLEANUP_ELF_FILE struct elf_file *candidate = NULL;
        CLEANUP_ERROR struct error *error = elf_file_open(search->paths.items[i], &candidate);
        if (error ? error->errnum != 0 : elf_file_is_same(search->origin, &candidate->status))
            continue;
        if (!error && matches(search, candidate))
            found = TAKE(candidate);
        else if (!wrong_path)
            wrong_path = search->paths.items[i];
    }
    if (!found && wrong_path)
        damage_note(damage, "%s is damaged or from another build", wrong_path);
    text_list_deinit(&search->paths);
    return found;
}

struct elf_file *find_debug_file(const struct elf_file *file, struct damage *damage) {
    struct search search = {.origin = file, .build_id = file->build_id};
    add_build_id_paths(&search);
    const char *name = dwelf_elf_gnu_debuglink(file->elf, &search.crc);
    if (name) {
        search.has_crc = true;
        CLEANUP_FREE char *folder = folder_of(file->path);
        array_push(&search.paths, must_asprintf("%s/%s", folder, name));
        array_push(&search.paths, must_asprintf("%s/.debug/%s", folder, name));
        add_under_debug_dirs(&search, folder, name);
        add_under_debug_dirs(&search, "", name);
    }
    return finish_search(&search, damage);
}

struct elf_file *downloaded_debug_file(struct download *download, const char *build_id, struct error **error) {
    const char *path = NULL;
    CLEANUP_ELF_FILE struct elf_file *file = NULL;
    *error = download_finish(download, &path) ?: elf_file_open(path, &file);
    if (!*error && strcmp(file->build_id, build_id) != 0)
        *error = error_create("%s is from another build", path);
    return *error ? NULL : TAKE(file);
}

struct elf_file *find_alt_file(const struct elf_file *file, struct damage *damage) {
    struct span link = elf_file_section_bytes(file, elf_file_section_named(file, ".gnu_debugaltlink"));
    if (link.size == 0)
        return NULL;
    const char *name = (const char *)link.bytes;
    struct span id = span_from(link, strnlen(name, link.size) + 1);
    if (id.size == 0) {
        damage_note(damage, ".gnu_debugaltlink has no build id");
        return NULL;
    }
    CLEANUP_FREE char *build_id = build_id_text(id.bytes, id.size);
    CLEANUP_FREE char *folder = folder_of(file->path);
    struct search search = {.origin = file, .build_id = build_id};
    add_build_id_paths(&search);
    if (strncmp(name, SYSTEM_DEBUG_DIR "/", sizeof SYSTEM_DEBUG_DIR) == 0)
        add_under_debug_dirs(&search, "", name + sizeof SYSTEM_DEBUG_DIR);
    else
        array_push(&search.paths, *name == '/' ? must_strdup(name) : must_asprintf("%s/%s", folder, name));
    add_under_debug_dirs(&search, "", basename((char *)name));
    struct elf_file *found = finish_search(&search, damage);
    CLEANUP_DOWNLOAD struct download *download = found ? NULL : download_start(DOWNLOAD_DEBUG_INFO, build_id, NULL);
    if (!download)
        return found;
    CLEANUP_ERROR struct error *error = NULL;
    found = downloaded_debug_file(download, build_id, &error);
    if (error && error->errnum != ENOENT)
        damage_note(damage, "%s: %s", name, error->message);
    return found;
}
