#include "fuzz.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

#include "analyse/flat.h"
#include "base/memory.h"
#include "formats/read.h"
#include "profile/validate.h"

struct fuzz_file fuzz_file_create(void) {
    int fd = memfd_create("input", 0);
    struct fuzz_file file = {.stream = allocated(fdopen(fd, "w"))};
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", fd);
    return file;
}

void fuzz_read(struct fuzz_file file) {
    CLEANUP_FCLOSE FILE *stream = file.stream;
    fflush(stream);
    CLEANUP_PROFILE struct profile *profile = NULL;
    CLEANUP_ERROR struct error *error = read_profile(file.path, &profile);
    if (error) {
        assert(strstr(error->message, file.path));
        return;
    }
    error = profile_validate(profile);
    assert(!error);
    CLEANUP_FLAT struct flat flat;
    flat_init(&flat, profile);
}

void fuzz_read_after(const void *opening, size_t opening_size, const uint8_t *data, size_t size) {
    struct fuzz_file file = fuzz_file_create();
    fwrite(opening, 1, opening_size, file.stream);
    fwrite(data, 1, size, file.stream);
    fuzz_read(file);
}
