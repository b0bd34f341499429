#include "collect/sample/mapped_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/memory.h"

char *mapped_file_name(const char *path) {
    static const char suffix[] = " (deleted)";
    size_t length = strlen(path);
    if (length >= strlen(suffix) && strcmp(path + length - strlen(suffix), suffix) == 0)
        length -= strlen(suffix);
    return must_strndup(path, length);
}

/* Opening a device can have effects. */
static int open_regular(const char *path, struct stat *status) {
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd >= 0 && fstat(fd, status) != 0 ? (close(fd), -1) : fd;
}

/* A mapping may show the number in overlayfs's layer, and stat the same with the layer's own in its top bits. */
static int open_with_inode(const char *path, uint64_t inode) {
    struct stat status;
    struct statfs system;
    int fd = open_regular(path, &status);
    if (fd < 0 || status.st_ino == inode ||
        ((uint32_t)status.st_ino == (uint32_t)inode && fstatfs(fd, &system) == 0 &&
         system.f_type == OVERLAYFS_SUPER_MAGIC))
        return fd;
    close(fd);
    return -1;
}

static bool link_leads_to(const char *link, const char *path) {
    char target[PATH_MAX] = "";
    return readlink(link, target, sizeof target - 1) > 0 && strcmp(target, path) == 0;
}

int open_mapped_file(pid_t pid, const struct mapping *mapping) {
    CLEANUP_FREE char *in_its_root = must_asprintf("/proc/%d/root%s", pid, mapping->path);
    CLEANUP_FREE char *by_address =
        must_asprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start, mapping->end);
    CLEANUP_FREE char *program = must_asprintf("/proc/%d/exe", pid);
    const char *const candidates[] = {mapping->path, in_its_root, program, by_address};
    for (size_t i = 0; i < LENGTH_OF(candidates); i++) {
        int fd = open_with_inode(candidates[i], mapping->inode);
        if (fd >= 0)
            return fd;
    }
    /* Where inode numbers disagree, the kernel can still say that the mapped file has not lost its name. */
    CLEANUP_FREE char *name = mapped_file_name(mapping->path);
    struct stat status;
    int fd = strcmp(name, mapping->path) == 0 ? open_regular(in_its_root, &status) : -1;
    return fd >= 0 && !link_leads_to(by_address, name) ? (close(fd), -1) : fd;
}

bool is_main_program(pid_t pid, const struct mapping *mapping) {
    CLEANUP_FREE char *program = must_asprintf("/proc/%d/exe", pid);
    return link_leads_to(program, mapping->path);
}
