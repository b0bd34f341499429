! A nested function passed as an argument is reached through code that the program writes on its stack.
! The two callers put different trampolines at the same address.
subroutine repeat(action, times)
  external :: action
  integer :: times, i
  do i = 1, times
    call action()
  end do
end subroutine

subroutine adding(total)
  integer :: total
  call repeat(add, 30)
contains
  subroutine add()
    total = total + 1
  end subroutine
end subroutine

subroutine doubling(total)
  integer :: total
  call repeat(double, 4)
contains
  subroutine double()
    total = total*2
  end subroutine
end subroutine

program trampoline
  integer :: total = 0
  call adding(total)
  call doubling(total)
  print '(i0)', total
end program
