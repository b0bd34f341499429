! Calls step 3 times before a zeroing, 5 times in the part "five", and 7 times after it.
module stepping
  implicit none
  integer, volatile :: steps = 0
contains
  subroutine step()
    steps = steps + 1
  end subroutine

  subroutine advance(times)
    integer, intent(in) :: times
    integer :: i
    do i = 1, times
      call step()
    end do
  end subroutine
end module

program regions
  use stepping
  use tacho
  implicit none
  call advance(3)
  call tacho_zero()
  call advance(5)
  call tacho_dump("five  ")
  call advance(7)
  print "(l1)", tacho_is_present()
end program
