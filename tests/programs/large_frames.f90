! Two frames of a megabyte each lie between the program and its work. Prints the work's CPU time.
module large_frames
  implicit none
contains
  subroutine relax(grid)
    real(8), intent(inout) :: grid(:)
    real(8) :: start, now
    integer :: i
    call cpu_time(start)
    now = start
    do while (now - start < 0.25d0)
      do i = 2, size(grid)
        grid(i) = 0.5d0*(grid(i) + grid(i - 1))
      end do
      call cpu_time(now)
    end do
    print '(a, f9.6)', 'large_frames::relax ', now - start
  end subroutine

  recursive subroutine inner(total)
    real(8), intent(out) :: total
    real(8) :: grid(131072)
    grid = 1
    call relax(grid)
    total = sum(grid)
  end subroutine

  recursive subroutine outer(total)
    real(8), intent(out) :: total
    real(8) :: totals(131072)
    totals = 0
    call inner(totals(1))
    total = sum(totals)
  end subroutine
end module

program driver
  use large_frames
  implicit none
  real(8) :: total
  call outer(total)
  if (total <= 0) stop 1
end program
