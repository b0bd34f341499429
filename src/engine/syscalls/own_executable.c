#include "engine/syscalls/own_executable.h"

#include "engine/runtime/format.h"
#include "engine/runtime/linux.h"
#include "engine/syscalls/syscalls.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static bool is_engine(const char *path) {
    struct stat engine = {0}, other = {0};
    return !LINUX(SYS_stat, "/proc/self/exe", &engine) && !LINUX(SYS_stat, path, &other) &&
           engine.st_dev == other.st_dev && engine.st_ino == other.st_ino;
}

bool own_executable_substitute(const char *path, char link[EXECUTABLE_LINK_SIZE]) {
    static const char start[] = "/proc/", end[] = "/exe";
    size_t length = strlen(path), folder_length = length - strlen(end);
    int descriptor = current_process()->executable;
    if (descriptor < 0 || strncmp(path, start, strlen(start)) != 0 || strcmp(path + folder_length, end) != 0 ||
        length + sizeof "/fd/2147483647" > EXECUTABLE_LINK_SIZE || !is_engine(path))
        return false;
    /* Other processes keep theirs at the same number. */
    memcpy(link, path, length + 1);
    format_text(link + folder_length, EXECUTABLE_LINK_SIZE - folder_length, "/fd/%d", descriptor);
    return true;
}

static bool follows_links(int number, const uint64_t arguments[6]) {
    switch (number) {
    case SYS_open:
        return !(arguments[1] & O_NOFOLLOW);
    case SYS_openat:
        return !(arguments[2] & O_NOFOLLOW);
    case SYS_statx:
        return !(arguments[2] & AT_SYMLINK_NOFOLLOW);
    case SYS_newfstatat:
        return !(arguments[3] & AT_SYMLINK_NOFOLLOW);
    default:
        return true;
    }
}

long handle_path_use(struct thread *thread, const uint64_t arguments[6]) {
    int number = syscall_number(thread);
    int position = number == SYS_open || number == SYS_stat || number == SYS_readlink ? 0 : 1;
    char path[EXECUTABLE_LINK_SIZE], link[EXECUTABLE_LINK_SIZE];
    uint64_t changed[6];
    memcpy(changed, arguments, sizeof changed);
    if (arguments[position] && follows_links(number, arguments) &&
        !syscall_read_string(path, sizeof path, arguments[position]) && own_executable_substitute(path, link))
        changed[position] = (uintptr_t)link;
    return syscall_pass(thread, changed);
}
