/* Rank 1 works while rank 0 waits for it. It declares MPICH's interface itself, so that it needs no include path. */
#include "scenario.h"

enum { MPICH_WORLD = 0x44000000 };

int MPI_Init(int *argc, char ***argv);
int MPI_Comm_rank(int communicator, int *rank);
int MPI_Barrier(int communicator);
int MPI_Finalize(void);

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPICH_WORLD, &rank);
    if (rank == 1)
        spin(500000000);
    MPI_Barrier(MPICH_WORLD);
    return MPI_Finalize();
}
