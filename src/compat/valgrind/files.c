#include "compat/valgrind/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"

struct error *expand_file_name(const char *pattern, pid_t pid, char **path) {
    size_t size;
    CLEANUP_FCLOSE FILE *stream = allocated(open_memstream(path, &size));
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%') {
            fputc(*at, stream);
        } else if (*at == 'p' || *at == 'n') {
            fprintf(stream, "%d", *at == 'p' ? pid : 1);
        } else if (*at == 'q' && at[1] == '{' && strchr(at, '}')) {
            CLEANUP_FREE char *name = must_strndup(at + 2, strcspn(at + 2, "}"));
            const char *value = getenv(name);
            if (!value)
                return error_create("%s: the environment variable %s is not set", pattern, name);
            fputs(value, stream);
            at = strchr(at, '}');
        } else {
            return error_create("%s: only %%p, %%q{VARIABLE}, %%n and %%%% can follow a %%", pattern);
        }
    }
    return NULL;
}

bool is_stream(const char *path) {
    struct stat file;
    return strstr(path, "/dev/std") == path || strstr(path, "/dev/fd/") == path ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

struct error *write_text(int fd, const char *path, struct text text) {
    for (size_t done = 0; done < text.size;) {
        ssize_t size = TEMP_FAILURE_RETRY(write(fd, text.bytes + done, text.size - done));
        if (size < 0)
            return error_from_errno(errno, "cannot write %s", path);
        done += (size_t)size;
    }
    return NULL;
}

/* Network file systems report a full disk only on closing. */
static struct error *write_and_close(int fd, const char *path, struct text text) {
    struct error *error = write_text(fd, path, text);
    return close(fd) == 0 || error ? error : error_from_errno(errno, "cannot write %s", path);
}

struct error *extend_file(const char *path, off_t kept, struct text text) {
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd >= 0 && (is_stream(path) || ftruncate(fd, kept) == 0))
        return write_and_close(fd, path, text);
    struct error *error = error_from_errno(errno, "cannot write %s", path);
    cleanup_close(&fd);
    return error;
}

struct error *replace_file(const char *path, struct text text) {
    /* Its name begins with a dot, so that no script's pattern finds it. */
    CLEANUP_FREE char *draft = must_asprintf("%.*s.tacho-%d", (int)(basename(path) - path), path, getpid());
    struct stat file;
    bool can_rename = lstat(path, &file) != 0 || S_ISREG(file.st_mode);
    int fd = can_rename ? open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
    if (fd < 0)
        return extend_file(path, 0, text);
    struct error *error = write_and_close(fd, path, text);
    if (!error && rename(draft, path) != 0)
        error = extend_file(path, 0, text);
    unlink(draft);
    return error;
}

struct error *rescue_text(struct error *failure, struct text text) {
    CLEANUP_FREE char *path = must_asprintf("%s/rescued-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return failure;
    CLEANUP_ERROR struct error *error = write_and_close(fd, path, text);
    if (error) {
        unlink(path);
        return failure;
    }
    CLEANUP_ERROR struct error *cause = failure;
    return error_create("%s; its counts were saved as %s instead", cause->message, path);
}
