/* Rank r does r + 1 shares of work. Built with -DLIBRARY, it is a stand-in for MPI, with calls of known cost. */
#include "scenario.h"

int PMPI_Barrier(int rounds);
void mpi_barrier_(const int *rounds);

#ifdef LIBRARY
KEEP int PMPI_Barrier(int rounds) {
    spin(rounds);
    return 0;
}

void mpi_barrier_(const int *rounds) {
    PMPI_Barrier(*rounds);
    NO_TAIL_CALL();
}
#else
KEEP static void mpi_setup(void) {
    NO_TAIL_CALL();
}

int main(void) {
    const char *text = getenv("PMI_RANK");
    int rank = text ? (int)strtol(text, NULL, 10) : 0, rounds = 1000000 / (rank + 1);
    spin(5000000L * (rank + 1));
    if (rank == 1)
        mpi_setup();
    PMPI_Barrier(rounds);
    mpi_barrier_(&rounds);
    return 0;
}
#endif
