#include "cli/run.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "analyse/derived.h"
#include "cli/messages.h"
#include "collect/machine.h"
#include "present/summary.h"

void occupy_standard_descriptors(void) {
    int fd;
    do
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    cleanup_close(&fd);
}

int end_run(struct error *error, struct run_result *result, bool quiet) {
    uint32_t rank;
    /* The others' warnings are in their files, and a report of them all gives each once. */
    bool speaks = !error && (!find_mpi_rank(&rank) || rank == 0);
    if (speaks && !quiet)
        derive_all_events(result->profile);
    if (speaks)
        print_summary(stderr, result->profile, result->path, quiet);
    profile_destroy(result->profile);
    free(result->path);
    if (!error)
        exit_like(result->status);
    print_error(error);
    if (result->error_status < 0)
        exit_like(W_EXITCODE(0, -result->error_status));
    return result->error_status;
}
