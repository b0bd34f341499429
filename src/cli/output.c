#include "cli/output.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

struct error *output_open(struct output *output, const char *path) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!path || strcmp(path, "-") == 0)
        *output = (struct output){stdout, NULL};
    else
        *output = (struct output){fopen(path, "we"), path};
    return output->stream ? NULL : error_from_errno(errno, "cannot write %s", path);
}

struct error *output_close(struct output *output, struct error *failure) {
    bool failed = ferror(output->stream);
    failed |= fclose(output->stream) != 0;
    if (!failure && failed && errno != EPIPE)
        failure = error_from_errno(errno, "cannot write %s", output->path ?: "the output");
    struct stat status;
    if (failure && output->path && lstat(output->path, &status) == 0 && S_ISREG(status.st_mode))
        unlink(output->path);
    return failure;
}

struct error *output_finish_stdout(void) {
    return output_close(&(struct output){stdout, NULL}, NULL);
}
