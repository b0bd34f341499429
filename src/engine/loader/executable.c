#include "engine/loader/executable.h"

#include "engine/loader/elf_file.h"
#include "engine/runtime/format.h"
#include "engine/runtime/linux.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum prospect { KERNEL_MAY_RUN_IT, HOPELESS };

/* The interpreter is the file at fault, or NULL for the command itself. */
static bool refuse(struct executable *executable, enum prospect prospect, const char *interpreter, const char *what,
                   long error) {
    if (interpreter)
        format_text(executable->problem, sizeof executable->problem, "its interpreter %s is %s", interpreter, what);
    else
        format_text(executable->problem, sizeof executable->problem, "it is %s", what);
    executable->error = (int)-error;
    executable->is_hopeless = prospect == HOPELESS;
    if (executable->file >= 0)
        LINUX(SYS_close, executable->file);
    return false;
}

static bool open_file(struct executable *executable, int folder, const char *path, int flags, const char *interpreter) {
    struct stat status = {0};
    executable->file = -1;
    long result = LINUX(SYS_newfstatat, folder, path, &status, flags);
    if (result)
        return refuse(executable, HOPELESS, interpreter, result == -ENOENT ? "missing" : "out of reach", result);
    if (!S_ISREG(status.st_mode))
        return refuse(executable, HOPELESS, interpreter, S_ISDIR(status.st_mode) ? "a directory" : "not a regular file",
                      0);

    char link[32];
    if (!path[0]) {
        format_text(link, sizeof link, "/proc/self/fd/%d", folder);
        path = link;
    }
    /* The newer call asks as the effective user, but older kernels and container filters refuse it. */
    result = LINUX(SYS_faccessat2, folder, path, X_OK, AT_EACCESS);
    if (result == -ENOSYS || result == -EPERM)
        result = LINUX(SYS_faccessat, folder, path, X_OK);
    if (result)
        return refuse(executable, HOPELESS, interpreter, "not executable", result);
    result = LINUX(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC);
    if (result < 0)
        return refuse(executable, KERNEL_MAY_RUN_IT, interpreter, "not readable", result);
    executable->file = (int)result;
    return true;
}

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

/* The interpreter is the first word, and all the rest of the line is one option. */
static bool parse_script_line(struct script *script) {
    char *at = script->line + 2, *end = at;
    while (end < script->line + SCRIPT_LINE_SIZE - 1 && *end && *end != '\n')
        end++;
    bool is_cut = *end && *end != '\n';
    while (at < end && is_blank(*at))
        at++;
    script->interpreter = at;
    while (at < end && !is_blank(*at))
        at++;
    if (at == script->interpreter || (is_cut && at == end))
        return false;
    while (end > at && is_blank(end[-1]))
        end--;
    *end = '\0';
    while (is_blank(*at))
        *at++ = '\0';
    script->option = *at ? at : NULL;
    return true;
}

static bool gains_privileges(int file) {
    struct stat status = {0};
    LINUX(SYS_fstat, file, &status);
    bool is_marked =
        ((status.st_mode & S_ISUID) && status.st_uid != LINUX(SYS_geteuid)) ||
        ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP) && status.st_gid != LINUX(SYS_getegid)) ||
        (LINUX(SYS_fgetxattr, file, "security.capability", NULL, 0) > 0 && LINUX(SYS_geteuid) != 0);
    return is_marked && LINUX(SYS_prctl, PR_GET_NO_NEW_PRIVS) != 1;
}

static bool check_program(struct executable *executable, const char *interpreter) {
    struct elf_file elf;
    char loader[PATH_MAX];
    const char *problem = elf_read(&elf, executable->file);
    if (!problem && !elf_read_interpreter(&elf, loader, sizeof loader))
        problem = "an ELF file with a damaged path to its interpreter";
    if (!problem && gains_privileges(executable->file))
        problem = "a setuid or otherwise privileged program, which would lose its privileges";
    if (problem)
        return refuse(executable, KERNEL_MAY_RUN_IT, interpreter, problem, 0);
    if (!loader[0])
        return true;

    int program = executable->file;
    bool is_usable = open_file(executable, AT_FDCWD, loader, 0, loader);
    if (is_usable && (problem = elf_read(&elf, executable->file)))
        is_usable = refuse(executable, KERNEL_MAY_RUN_IT, loader, problem, 0);
    LINUX(SYS_close, is_usable ? executable->file : program);
    executable->file = program;
    return is_usable;
}

static bool ends_in_carriage_return(const char *text) {
    return text[strlen(text) - 1] == '\r';
}

bool executable_open(struct executable *executable, int folder, const char *path, int flags) {
    *executable = (struct executable){0};
    const char *interpreter = NULL;
    while (open_file(executable, folder, path, flags, interpreter)) {
        struct script *script = &executable->scripts[executable->script_count];
        long size = LINUX(SYS_pread64, executable->file, script->line, SCRIPT_LINE_SIZE, 0);
        if (strncmp(script->line, "#!", 2) != 0) {
            executable->is_plain_text =
                !interpreter && (long)strlen(script->line) == size && strncmp(script->line, ELFMAG, SELFMAG) != 0;
            return check_program(executable, interpreter);
        }
        if (executable->script_count++ == MOST_SCRIPTS)
            return refuse(executable, HOPELESS, NULL, "a script with too many levels of interpreters", 0);
        if (!parse_script_line(script))
            return refuse(executable, HOPELESS, interpreter, "a script whose #! line names no interpreter", 0);
        LINUX(SYS_close, executable->file);
        path = interpreter = script->interpreter;
        folder = AT_FDCWD;
        flags = 0;
    }
    if (interpreter && executable->error == ENOENT && ends_in_carriage_return(interpreter))
        return refuse(executable, HOPELESS, NULL,
                      "a script with Windows (CRLF) line endings, so its interpreter is not found", 0);
    return false;
}
