/* tacho-merge-mpi: tacho merge, spread over the processes of an MPI job.
 *
 * Each sums its share of the files. The sums then meet in a binary tree, always in the order of the files. */
#include <errno.h>
#include <getopt.h>
#include <limits.h>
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

enum { PIECE_BYTES = 1 << 20, TAG_FAILED = 1 };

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

/* As a .tacho file, in pieces, of which the last is empty. After a failure, each side still lets the other finish. */
static struct error *send_sum(const struct profile *sum, int to) {
    CLEANUP_CLOSE int fd = -1;
    struct error *failure = create_buffer(&fd) ?: write_profile(sum, fd, "a partial sum");
    ssize_t size = 0;
    for (off_t sent = 0; !failure && (size = pread(fd, piece, sizeof piece, sent)) > 0; sent += size)
        MPI_Send(piece, (int)size, MPI_BYTE, to, 0, MPI_COMM_WORLD);
    if (size < 0)
        failure = error_from_errno(errno, "cannot read a partial sum");
    MPI_Send(piece, 0, MPI_BYTE, to, failure ? TAG_FAILED : 0, MPI_COMM_WORLD);
    return failure;
}

static struct error *add_sum_from(struct profile *sum, int from) {
    CLEANUP_CLOSE int fd = -1;
    struct error *failure = create_buffer(&fd);
    MPI_Status status;
    for (int size = 1; size;) {
        MPI_Recv(piece, sizeof piece, MPI_BYTE, from, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &size);
        if (!failure && write(fd, piece, (size_t)size) != size)
            failure = error_create("there is no memory for a partial sum");
    }
    if (failure || status.MPI_TAG == TAG_FAILED)
        return failure;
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

static struct error *write_sum(struct profile *sum, const struct output *output) {
    warn_of_rebuilds(sum);
    struct error *failure = sum->events.count ? write_profile(sum, fileno(output->stream), output->path ?: "-")
                                              : error_create("none of the files could be read");
    print_warnings_of_sum(sum, sum);
    return failure;
}

/* All stop if one fails, and only the first of those says why. */
static bool all_succeed(struct error *failure, int rank) {
    CLEANUP_ERROR struct error *owned = failure;
    int own = owned ? rank : INT_MAX, first;
    MPI_Allreduce(&own, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == rank)
        print_error(TAKE(owned));
    return first == INT_MAX;
}

static bool reduce(struct profile *sum, int rank, int size) {
    for (int distance = 1; distance < size; distance *= 2) {
        struct error *failure = NULL;
        if (rank % (2 * distance) == distance)
            failure = send_sum(sum, rank - distance);
        else if (rank % (2 * distance) == 0 && rank + distance < size)
            failure = add_sum_from(sum, rank + distance);
        if (!all_succeed(failure, rank))
            return false;
    }
    return true;
}

static bool merge(char *const *words, int count, const char *path, int rank, int size) {
    CLEANUP_INPUT_FILES struct input_files files;
    struct output output = {0};
    /* Everyone lists the files before the output can appear among them. */
    if (!all_succeed(input_files_init(&files, words, count), rank) ||
        !all_succeed(rank == 0 ? output_open(&output, path) : NULL, rank))
        return false;
    CLEANUP_PROFILE struct profile *sum = profile_create();
    bool is_whole =
        all_succeed(add_share(sum, &files, path, (size_t)rank, (size_t)size), rank) && reduce(sum, rank, size);
    if (rank != 0)
        return is_whole;
    if (is_whole)
        return exit_status_of(output_close(&output, write_sum(sum, &output))) == EXIT_SUCCESS;
    error_destroy(output_close(&output, error_create("the sum is not whole")));
    return false;
}

static int run(int argc, char **argv, int rank, int size) {
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'}, {"help", no_argument, NULL, 'h'}, {0}};
    const char *output = NULL;
    int key;
    opterr = rank == 0;
    while ((key = getopt_long(argc, argv, "o:h", options, NULL)) == 'o')
        output = optarg;
    if (key == -1 && output && optind < argc)
        return merge(argv + optind, argc - optind, output, rank, size) ? EXIT_SUCCESS : EXIT_BAD_INPUT;
    if (rank == 0)
        fputs("Usage: mpirun -n K tacho-merge-mpi -o OUT FILE...\n\n"
              "Sum profiles, or folders of them, as 'tacho merge' does, with K processes.\n\n"
              "Example: mpirun -n 16 tacho-merge-mpi -o all.tacho profiles\n",
              key == 'h' ? stdout : stderr);
    return key == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int status = run(argc, argv, rank, size);
    MPI_Finalize();
    return status;
}
