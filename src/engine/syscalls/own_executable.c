#include "engine/syscalls/own_executable.h"

#include "engine/runtime/format.h"
#include "engine/runtime/linux.h"
#include "engine/syscalls/syscalls.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

enum { LONGEST_SPELLING = 32 };

static char program_path[PATH_MAX];

void own_executable_set(int program_file) {
    char link[LONGEST_SPELLING];
    format_text(link, sizeof link, "/proc/self/fd/%d", program_file);
    LINUX(SYS_readlink, link, program_path, sizeof program_path - 1);
}

const char *own_executable_substitute(const char *path) {
    static const char proc[] = "/proc/";
    if (!program_path[0] || strncmp(path, proc, sizeof proc - 1) != 0)
        return path;
    const char *rest = path + sizeof proc - 1;
    if (!strcmp(rest, "self/exe") || !strcmp(rest, "thread-self/exe"))
        return program_path;
    int pid = parse_integer(&rest);
    return !strcmp(rest, "/exe") && pid == LINUX(SYS_getpid) ? program_path : path;
}

static bool names_own_executable(uintptr_t address) {
    char path[LONGEST_SPELLING];
    return address && !syscall_read_string(path, sizeof path, address) && own_executable_substitute(path) != path;
}

long handle_readlink(struct thread *thread, const uint64_t arguments[6]) {
    const uint64_t *rest = arguments + (syscall_number(thread) == SYS_readlinkat);
    int size = (int)rest[2], length = (int)strlen(program_path);
    if (size <= 0 || !names_own_executable(rest[0]))
        return syscall_pass(thread, arguments);
    length = length < size ? length : size;
    return guarded_copy((void *)rest[1], program_path, (size_t)length) ? -EFAULT : length;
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
    int number = syscall_number(thread), position = number == SYS_open || number == SYS_stat ? 0 : 1;
    uint64_t changed[6];
    memcpy(changed, arguments, sizeof changed);
    if (follows_links(number, arguments) && names_own_executable(arguments[position]))
        changed[position] = (uintptr_t)program_path;
    return syscall_pass(thread, changed);
}
