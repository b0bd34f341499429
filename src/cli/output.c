#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/memory.h"

/* Beside the target, so that a rename can replace that in one step. */
static char *volatile temporary;

static void remove_temporary_and_end(int signal_number) {
    if (temporary)
        unlink(temporary);
    raise(signal_number);
}

static void catch_endings(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGABRT};
    for (size_t i = 0; i < LENGTH_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(endings[i], &(struct sigaction){.sa_handler = remove_temporary_and_end, .sa_flags = SA_RESETHAND},
                      NULL);
    }
}

static void forget_temporary(struct output *output) {
    free(TAKE(output->target));
    free(TAKE(temporary));
}

static mode_t mode_of_new_files(void) {
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

static struct error *open_temporary(struct output *output, mode_t mode) {
    catch_endings();
    temporary = must_asprintf("%.*s.tacho-XXXXXX", (int)(basename(output->target) - output->target), output->target);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0) {
        struct error *error = error_from_errno(errno, "cannot write %s", output->path);
        forget_temporary(output);
        return error;
    }
    fchmod(fd, mode);
    output->stream = allocated(fdopen(fd, "w"));
    return NULL;
}

struct error *output_open(struct output *output, const char *path) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    *output = (struct output){.stream = stdout};
    if (!path || strcmp(path, "-") == 0)
        return NULL;
    output->path = path;
    struct stat status;
    if (*path && lstat(path, &status) != 0 && errno == ENOENT) {
        output->target = must_strdup(path);
        return open_temporary(output, mode_of_new_files());
    }
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, W_OK) == 0 &&
        (output->target = realpath(path, NULL)))
        return open_temporary(output, status.st_mode & ACCESSPERMS);
    output->stream = fopen(path, "we");
    return output->stream ? NULL : error_from_errno(errno, "cannot write %s", path);
}

struct error *output_close(struct output *output, struct error *failure) {
    bool failed = ferror(output->stream);
    if (output->target && !failure && !failed)
        failed = fflush(output->stream) != 0 || fsync(fileno(output->stream)) != 0;
    failed |= fclose(output->stream) != 0;
    if (output->target && !failure && !failed)
        failed = rename(temporary, output->target) != 0;
    if (!failure && failed && errno != EPIPE)
        failure = error_from_errno(errno, "cannot write %s", output->path ?: "the output");
    if (output->target && failure)
        unlink(temporary);
    forget_temporary(output);
    return failure;
}

struct error *output_finish_stdout(void) {
    return output_close(&(struct output){.stream = stdout}, NULL);
}
