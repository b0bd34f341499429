/* tacho-merge-mpi: tacho merge, spread over the processes of an MPI job.
 *
 * Each sums its share of the files. The sums then meet in a binary tree, always in the order of the files. */
#include <errno.h>
#include <mpi.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "profile/merge.h"
#include "profile/validate.h"
#include "store/reader.h"
#include "store/writer.h"

enum { PIECE_BYTES = 1 << 20 };

static char piece[PIECE_BYTES];

static struct error *write_profile(const struct profile *profile, int fd, const char *name) {
    CLEANUP_STORE_WRITER struct store_writer *writer = NULL;
    TRY(store_writer_create(fd, name, &writer));
    return store_writer_finish(writer, profile);
}

static struct error *create_buffer(int *fd) {
    *fd = memfd_create("partial sum", MFD_CLOEXEC);
    return *fd < 0 ? error_from_errno(errno, "cannot hold a partial sum") : NULL;
}

/* As a .tacho file, in pieces, of which the last is empty. */
static struct error *send_sum(const struct profile *sum, int to) {
    CLEANUP_CLOSE int fd = -1;
    TRY(create_buffer(&fd));
    TRY(write_profile(sum, fd, "a partial sum"));
    for (ssize_t sent = 0, size = 1; size; sent += size) {
        if ((size = pread(fd, piece, sizeof piece, sent)) < 0)
            return error_from_errno(errno, "cannot read a partial sum");
        MPI_Send(piece, (int)size, MPI_BYTE, to, 0, MPI_COMM_WORLD);
    }
    return NULL;
}

static struct error *add_sum_from(struct profile *sum, int from) {
    CLEANUP_CLOSE int fd = -1;
    TRY(create_buffer(&fd));
    for (int size = 1; size;) {
        MPI_Status status;
        MPI_Recv(piece, sizeof piece, MPI_BYTE, from, 0, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &size);
        if (write(fd, piece, (size_t)size) != size)
            return error_create("there is no memory for a partial sum");
    }
    CLEANUP_FREE char *path = must_asprintf("/proc/self/fd/%d", fd);
    CLEANUP_PROFILE struct profile *addend = NULL;
    TRY(store_read(path, &addend));
    return error_wrap(profile_merge(sum, addend) ?: profile_validate(sum), "cannot sum the files");
}

static struct error *add_share(struct profile *sum, const struct input_files *files, const char *output, size_t rank,
                               size_t size) {
    for (size_t i = files->list.count * rank / size; i < files->list.count * (rank + 1) / size; i++) {
        CLEANUP_PROFILE struct profile *addend = NULL;
        TRY(load_one_of_many(&files->list.items[i], output, sum, &addend));
        if (addend)
            TRY(error_wrap(profile_merge(sum, addend), "%s", files->list.items[i].path));
    }
    return error_wrap(profile_validate(sum), "cannot sum the files");
}

static struct error *write_output(struct profile *sum, const char *path) {
    warn_of_rebuilds(sum);
    array_for_each (warning, &sum->warnings)
        print_message("warning: %s", profile_text(sum, warning->text));
    if (!sum->events.count)
        return error_create("none of the files could be read");
    struct output output;
    TRY(output_open(&output, path));
    return output_close(&output, write_profile(sum, fileno(output.stream), path));
}

static struct error *merge(char *const *words, int count, const char *output, int rank, int size) {
    CLEANUP_INPUT_FILES struct input_files files;
    TRY(input_files_init(&files, words, count));
    CLEANUP_PROFILE struct profile *sum = profile_create();
    TRY(add_share(sum, &files, output, (size_t)rank, (size_t)size));
    for (int distance = 1; distance < size; distance *= 2) {
        if (rank & distance)
            return send_sum(sum, rank - distance);
        if (rank + distance < size)
            TRY(add_sum_from(sum, rank + distance));
    }
    return write_output(sum, output);
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    bool is_right = argc > 3 && strcmp(argv[1], "-o") == 0;
    if (!is_right && rank == 0)
        fputs("Usage: mpirun -n K tacho-merge-mpi -o OUT FILE...\n", stderr);
    /* Another process may be waiting for this one's sum. */
    if (is_right && exit_status_of(merge(argv + 3, argc - 3, argv[2], rank, size)))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_USAGE;
}
