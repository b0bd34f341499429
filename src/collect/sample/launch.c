#include "collect/sample/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "collect/calls/counter.h"
#include "collect/child.h"
#include "collect/procfs.h"

/* Like a shell, which takes text with no #! line as a script, but not a binary that the kernel refuses. */
static bool is_text(const char *path) {
    char start[257];
    CLEANUP_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = procfs_reread(fd, start, sizeof start);
    return length == (ssize_t)strlen(start) && start[0] != '\177';
}

void launch_command(void *argument) {
    const struct launch *launch = argument;
    if (launch->counter)
        call_counter_exec(launch->counter, launch->path, launch->arguments);
    else
        execv(launch->path, launch->arguments);
    int errnum = errno;
    if (!launch->counter && errnum == ENOEXEC && is_text(launch->path))
        execvp(launch->path, launch->arguments);
    _exit(write(launch->failure_pipe[1], &errnum, sizeof errnum) < 0 ? EXIT_FAILURE : EXIT_CANNOT_RUN);
}

static const char *cause_of(const char *path, int errnum, bool *exists) {
    struct stat file;
    *exists = stat(path, &file) == 0;
    if (!*exists)
        return errno == ENOENT ? "it is missing" : "it is out of reach";
    if (S_ISDIR(file.st_mode))
        return "it is a directory";
    if (errnum == ENOENT)
        return "its interpreter is missing (or its #! line ends in CRLF)";
    if (errnum == ENOEXEC)
        return "it is cut short, for another processor, or no program at all";
    return errnum == EACCES ? "it is not executable" : "the kernel refused it";
}

struct error *launch_confirm(struct launch *launch, int *error_status) {
    int errnum;
    bool exists;
    if (read(launch->failure_pipe[0], &errnum, sizeof errnum) != sizeof errnum)
        return NULL;
    const char *cause = cause_of(launch->path, errnum, &exists);
    *error_status = !exists && errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    return error_from_errno(errnum, "cannot run %s: %s", launch->path, cause);
}
