/* The new frames go beyond the old ones, and a detour in place of the first frame's header switches to them. Then they
 * are copied to the front, and that header switches back. It lies within one page, so it is written whole or not at
 * all.
 */
#include "store/rewrite.h"

#include <endian.h>
#include <errno.h>
#include <sys/mman.h>

#include "store/format.h"

static const off_t first_frame = sizeof(struct file_header);
static const off_t first_body = sizeof(struct file_header) + sizeof(struct frame_header);

/* These return false with errno set. */
static bool put(int fd, const void *bytes, off_t size, off_t offset) {
    for (off_t done = 0, written; done < size; done += written)
        if ((written =
                 TEMP_FAILURE_RETRY(pwrite(fd, (const char *)bytes + done, (size_t)(size - done), offset + done))) < 0)
            return false;
    return true;
}

static bool put_detour(int fd, uint32_t length, off_t offset) {
    struct frame_header detour = {htole32(length), htole32(length ^ STORE_DETOUR_MARK)};
    return put(fd, &detour, sizeof detour, offset);
}

static bool switch_to_far_copy(int fd, const char *content, off_t size) {
    off_t old_size = lseek(fd, 0, SEEK_END);
    if (old_size < 0)
        return false;
    off_t far = (old_size > size ? old_size : size) + 2 * (off_t)sizeof(struct frame_header);
    errno = EFBIG;
    if (far <= UINT32_MAX && put_detour(fd, 0, old_size) && put(fd, content + first_frame, size - first_frame, far))
        return put_detour(fd, (uint32_t)(far - first_body), first_frame);
    int cause = errno;
    if (ftruncate(fd, old_size) == 0)
        errno = cause;
    return false;
}

static bool switch_to_front_copy(int fd, const char *content, off_t size) {
    return put(fd, content + first_body, size - first_body, first_body) && put_detour(fd, 0, size) &&
           put(fd, content + first_frame, first_body - first_frame, first_frame) && ftruncate(fd, size) == 0;
}

struct error *store_rewrite(int fd, const char *name, const struct profile *profile, struct store_writer **resumed) {
    CLEANUP_CLOSE int staging = memfd_create("tacho-profile", MFD_CLOEXEC);
    if (staging < 0)
        return error_from_errno(errno, "cannot write %s", name);
    CLEANUP_STORE_WRITER struct store_writer *writer = NULL;
    TRY(store_writer_create(staging, name, &writer));
    TRY(store_writer_append(writer, profile));
    off_t size = lseek(staging, 0, SEEK_CUR);
    if (!resumed)
        TRY(store_writer_finish(writer, profile));
    off_t size_with_end = lseek(staging, 0, SEEK_CUR);
    char *content = mmap(NULL, (size_t)size_with_end, PROT_READ, MAP_SHARED, staging, 0);
    if (content == MAP_FAILED)
        return error_from_errno(errno, "cannot write %s", name);
    /* Nothing may follow an End frame, so it goes in last. */
    bool is_written = switch_to_far_copy(fd, content, size) && switch_to_front_copy(fd, content, size) &&
                      put(fd, content + size, size_with_end - size, size) && lseek(fd, 0, SEEK_END) >= 0;
    struct error *error = is_written ? NULL : error_from_errno(errno, "cannot write %s", name);
    munmap(content, (size_t)size_with_end);
    if (!error && resumed) {
        store_writer_redirect(writer, fd);
        *resumed = TAKE(writer);
    }
    return error;
}
