! The same calls through each of MPI's Fortran bindings.
program bindings
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if defined(HEADER)
  include "mpif.h"
#endif
  integer :: rank, total, status
  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  call mpi_allreduce(rank, total, 1, mpi_integer, mpi_sum, mpi_comm_world, status)
  call mpi_barrier(mpi_comm_world, status)
  call mpi_finalize(status)
end program
