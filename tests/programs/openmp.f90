! One routine with serial code and two parallel loops. The program prints how many seconds of thread time each kind took.
program losses
  use omp_lib
  implicit none
  double precision :: busy(0:1) = 0, serial = 0, start, elapsed
  integer :: round

  start = omp_get_wtime()
  do round = 1, 5
    call step(busy, serial)
  end do
  elapsed = omp_get_wtime() - start
  print '(a, f10.6)', 'work ', sum(busy) + serial
  print '(a, f10.6)', 'insufficient ', serial
  print '(a, f10.6)', 'imbalance ', 2 * (elapsed - serial) - sum(busy)
end program

subroutine step(busy, serial)
  use omp_lib
  implicit none
  double precision :: busy(0:1), serial
  integer :: i

  call burn(0.03d0, serial)
  !$omp parallel do num_threads(2) schedule(static) ! triangular
  do i = 1, 8
    call burn(0.003d0 * i, busy(omp_get_thread_num()))
  end do
  !$omp parallel do num_threads(2) schedule(static) ! even
  do i = 1, 8
    call burn(0.008d0, busy(omp_get_thread_num()))
  end do
end subroutine

subroutine burn(seconds, total)
  use omp_lib
  implicit none
  double precision :: seconds, total, start
  integer, volatile :: i

  start = omp_get_wtime()
  do while (omp_get_wtime() < start + seconds)
    do i = 1, 2000
    end do
  end do
  total = total + omp_get_wtime() - start
end subroutine
