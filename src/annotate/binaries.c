#include "annotate/binaries.h"

#include <string.h>

#include "base/memory.h"

void binaries_init(struct binaries *binaries, const struct profile *profile, const struct search_options *options) {
    *binaries = (struct binaries){.profile = profile, .options = options};
    array_resize(&binaries->by_object, profile->objects.count);
    downloads_take_their_time();
}

void binaries_deinit(struct binaries *binaries) {
    array_for_each (found, &binaries->by_object) {
        if (!*found)
            continue;
        imports_deinit(&(*found)->imports);
        binary_destroy((*found)->binary);
        profile_destroy((*found)->names);
        free((*found)->problem);
        free(*found);
    }
    array_deinit(&binaries->by_object);
}

static bool is_x86_64(const struct elf_file *file) {
    Elf64_Ehdr header;
    return file->word_size == sizeof(Elf64_Addr) && span_read(file->image, 0, &header) && header.e_machine == EM_X86_64;
}

static struct error *try_path(const struct binaries *binaries, const struct object *object, const char *path,
                              struct found_binary *found) {
    struct stat status;
    int fd = -1;
    CLEANUP_BINARY struct binary *binary = NULL;
    TRY(open_regular_file(path, &status, &fd));
    TRY(binary_open(fd, path, &binary));
    const char *build_id = profile_text(binaries->profile, object->build_id);
    if (*build_id ? strcmp(build_id, binary_build_id(binary)) != 0
                  : object->checksum && object->checksum != binary_checksum(binary)) {
        found->has_changed = true;
        return error_create("%s has changed since the run: its %s differs", path, *build_id ? "build id" : "checksum");
    }
    if (!is_x86_64(binary_file(binary)))
        return error_create("%s: not x86-64 code", path);
    int64_t run = time_of_run(binaries->profile, binaries->options);
    if (!*build_id && !object->checksum && run && binary_modified(binary) > run)
        found->problem = must_asprintf("%s was modified after the run, so it may not be the code that ran", path);
    found->has_changed = false;
    found->names = profile_create();
    imports_init(&found->imports, binary_file(binary));
    found->binary = TAKE(binary);
    return NULL;
}

static void find_binary(const struct binaries *binaries, const struct object *object, struct found_binary *found) {
    const char *path = profile_text(binaries->profile, object->path);
    if (!*path || *path == '[') {
        found->problem = must_asprintf("%s has no file", *path ? path : "the code");
        return;
    }
    CLEANUP_SEARCH struct search search = {0};
    array_for_each (folder, &binaries->options->binary_dirs)
        search_add_folder(&search, *folder, path);
    array_push(&search.paths, must_strdup(path));
    array_for_each (candidate, &search.paths)
        if (search_succeeds(&search, try_path(binaries, object, *candidate, found)))
            return;
    CLEANUP_FREE char *downloaded =
        search_download(&search, DOWNLOAD_EXECUTABLE, profile_text(binaries->profile, object->build_id), NULL);
    if (!downloaded || !search_succeeds(&search, try_path(binaries, object, downloaded, found)))
        found->problem = search_account(&search, "try --binary-dir DIR");
}

struct found_binary *binaries_get(struct binaries *binaries, object_id object) {
    struct found_binary **found = &binaries->by_object.items[object];
    if (!*found) {
        *found = must_calloc(1, sizeof **found);
        find_binary(binaries, &binaries->profile->objects.items[object], *found);
    }
    return *found;
}

struct location found_binary_locate(struct found_binary *found, uint64_t address) {
    location_id id = 0;
    binary_locate(found->binary, found->names, &address, 1, &id);
    return found->names->locations.items[id];
}
