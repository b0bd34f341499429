! A module, a recursive function and an internal procedure.
module waves
contains
  recursive function height(n) result(h)
    integer, intent(in) :: n
    integer :: h
    h = 1
    if (n > 1) h = height(n - 1) + height(n - 2)
  end function
end module

program sea
  use waves
  integer :: total
  total = 0
  call swell(28)
  call swell(5)
  if (total == 0) stop 1
contains
  subroutine swell(n)
    integer, intent(in) :: n
    total = total + height(n)
  end subroutine
end program
