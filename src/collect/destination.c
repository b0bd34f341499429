#include "collect/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "collect/machine.h"
#include "profile/builder.h"
#include "store/rewrite.h"

/* /dev/null is for all ranks, and a folder is an error for all. */
static bool takes_rank(const char *pattern) {
    struct stat file;
    return !strstr(pattern, "%r") && !(stat(pattern, &file) == 0 && (S_ISCHR(file.st_mode) || S_ISDIR(file.st_mode)));
}

static struct error *expand(const char *pattern, pid_t pid, char **path) {
    size_t size;
    uint32_t rank = 0;
    bool lacks_rank = find_mpi_rank(&rank) && takes_rank(pattern);
    const char *extension = strrchr(basename(pattern), '.') ?: strchr(pattern, '\0');
    CLEANUP_FCLOSE FILE *stream = allocated(open_memstream(path, &size));
    for (const char *at = pattern;; at++) {
        if (at == extension && lacks_rank)
            fprintf(stream, ".rank%u", rank);
        if (!*at)
            return NULL;
        if (*at != '%' || *++at == '%')
            fputc(*at, stream);
        else if (*at == 'p')
            fprintf(stream, "%d", pid);
        else if (*at == 'h')
            fputs(host_name(), stream);
        else if (*at == 'r')
            fprintf(stream, "%u", rank);
        else
            return error_create("-o %s: only %%p, %%h, %%r and %%%% can follow a %%", pattern);
    }
}

static int create(struct destination *destination) {
    destination->fd = open(destination->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    destination->is_new = destination->fd >= 0;
    return destination->is_new ? 0 : errno;
}

static struct error *open_default(struct destination *destination, const char *program, pid_t pid) {
    enum { LONGEST_STEM = 200 };
    for (unsigned attempt = 1;; attempt++) {
        CLEANUP_FREE char *pattern = attempt == 1 ? must_strdup("%p.tacho") : must_asprintf("%%p-%u.tacho", attempt);
        CLEANUP_FREE char *ending = NULL;
        TRY(expand(pattern, pid, &ending));
        free(destination->path);
        destination->path = must_asprintf("%.*s.%s", LONGEST_STEM, basename(program), ending);
        int error = create(destination);
        if (error != EEXIST)
            return error ? error_from_errno(error, "cannot write %s in this folder (-o names another place)",
                                            destination->path)
                         : NULL;
    }
}

static bool is_same_file(int fd, const char *path) {
    struct stat left, right;
    return fstat(fd, &left) == 0 && stat(path, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

struct error *destination_init(struct destination *destination, const char *pattern, const char *program, pid_t pid) {
    *destination = (struct destination){.fd = -1};
    if (!pattern)
        return open_default(destination, program, pid);
    TRY(expand(pattern, pid, &destination->path));
    if (create(destination) == EEXIST)
        destination->fd = open(destination->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (destination->fd < 0)
        return error_from_errno(errno, "cannot write %s", destination->path);
    if (is_same_file(destination->fd, program))
        return error_create("cannot write %s: it is the program to be profiled", destination->path);
    return NULL;
}

static void rescue_deinit(struct rescue *rescue) {
    store_writer_destroy(rescue->writer);
    if (rescue->path)
        close(rescue->fd);
    free(rescue->path);
}

void destination_deinit(struct destination *destination) {
    if (!destination->path)
        return;
    if (destination->is_new && !destination->has_begun)
        unlink(destination->path);
    store_writer_destroy(destination->writer);
    error_destroy(destination->failure);
    rescue_deinit(&destination->rescue);
    cleanup_close(&destination->fd);
    free(destination->path);
}

struct error *destination_begin_if_harmless(struct destination *destination) {
    struct stat file;
    if (fstat(destination->fd, &file) == 0 && file.st_size > 0)
        return NULL;
    return store_writer_create(destination->fd, destination->path, &destination->writer);
}

struct error *destination_begin(struct destination *destination) {
    if (!destination->writer) {
        /* A device or a pipe has no length to cut. */
        if (ftruncate(destination->fd, 0) != 0 && errno != EINVAL)
            return error_from_errno(errno, "cannot write %s", destination->path);
        TRY(store_writer_create(destination->fd, destination->path, &destination->writer));
    }
    destination->has_begun = true;
    return NULL;
}

void destination_append(struct destination *destination, const struct profile *profile) {
    if (!destination->failure && !destination->is_outdated)
        destination->failure = store_writer_append(destination->writer, profile);
}

bool destination_can_rewrite(const struct destination *destination) {
    struct stat file;
    return !destination->failure && fstat(destination->fd, &file) == 0 && S_ISREG(file.st_mode);
}

void destination_outdate(struct destination *destination) {
    destination->is_outdated = destination->is_outdated || destination_can_rewrite(destination);
}

void destination_checkpoint(struct destination *destination, const struct profile *draft) {
    destination->is_outdated = true;
    CLEANUP_STORE_WRITER struct store_writer *unused = NULL;
    error_destroy(store_rewrite(destination->fd, destination->path, draft, &unused));
}

static void abandon_rescue(struct rescue *rescue) {
    if (rescue->path)
        unlink(rescue->path);
    rescue_deinit(rescue);
    *rescue = (struct rescue){.has_failed = true};
}

static struct error *begin_rescue(struct destination *destination, struct profile *profile) {
    struct rescue *rescue = &destination->rescue;
    if (rescue->path)
        return NULL;
    CLEANUP_FREE char *path = must_asprintf("%s/rescued-XXXXXX.tacho", getenv("TMPDIR") ?: "/tmp");
    rescue->fd = mkostemps(path, (int)strlen(".tacho"), O_CLOEXEC);
    if (rescue->fd < 0)
        return error_from_errno(errno, "cannot write %s", path);
    rescue->path = TAKE(path);
    rescue->has_short_stacks = profile->node_generation > 0;
    if (rescue->has_short_stacks)
        profile_warn(profile,
                     "%s could not be written to the end; here its samples keep their costs in the flat view, but the "
                     "earlier ones lack their callers, threads and times",
                     destination->path);
    return store_writer_create(rescue->fd, rescue->path, &rescue->writer);
}

void destination_spill(struct destination *destination, struct profile *profile) {
    if (!destination->failure && destination->is_outdated) {
        store_writer_destroy(TAKE(destination->writer));
        destination->failure = store_rewrite(destination->fd, destination->path, profile, &destination->writer);
        destination->is_outdated = false;
    }
    if (!destination->failure)
        destination->failure = store_writer_spill(destination->writer, profile);
    if (!destination->failure || destination->rescue.has_failed)
        return;
    CLEANUP_ERROR struct error *error =
        begin_rescue(destination, profile) ?: store_writer_spill(destination->rescue.writer, profile);
    if (error)
        abandon_rescue(&destination->rescue);
}

/* Even after a failure, since there may be room by now. */
static struct error *finish_rescue(struct destination *destination, struct profile *profile) {
    struct rescue *rescue = &destination->rescue;
    const char *cause = destination->failure->message;
    CLEANUP_ERROR struct error *error =
        begin_rescue(destination, profile) ?: store_writer_finish(rescue->writer, profile);
    if (error) {
        abandon_rescue(rescue);
        return error_create("%s", cause);
    }
    if (rescue->has_short_stacks)
        return error_create("%s; it opens up to that point, and %s has the rest, with the whole run's flat profile",
                            cause, rescue->path);
    return error_create("%s; the %sprofile was saved as %s instead", cause, destination->lacks_samples ? "" : "whole ",
                        rescue->path);
}

struct error *destination_finish(struct destination *destination, struct profile *profile) {
    if (!destination->failure)
        destination->failure = destination->is_outdated
                                   ? store_rewrite(destination->fd, destination->path, profile, NULL)
                                   : store_writer_finish(destination->writer, profile);
    /* Network file systems report a full disk or quota only now. */
    if (close(destination->fd) != 0 && !destination->failure)
        destination->failure = error_from_errno(errno, "cannot write %s", destination->path);
    destination->fd = -1;
    return destination->failure ? finish_rescue(destination, profile) : NULL;
}
