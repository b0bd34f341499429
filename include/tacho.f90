! Steers `tacho count` from inside a Fortran program. tacho.h says what each request does.
! Build it with the program:  gfortran tacho.f90 tacho_fortran.c program.f90
module tacho
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_null_char
  implicit none
  private
  public :: tacho_dump, tacho_zero, tacho_toggle_collect
  public :: tacho_start_instrumentation, tacho_stop_instrumentation, tacho_is_present

  interface
    subroutine tacho_zero() bind(c, name="tacho_zero_")
    end subroutine

    subroutine tacho_toggle_collect() bind(c, name="tacho_toggle_collect_")
    end subroutine

    subroutine tacho_start_instrumentation() bind(c, name="tacho_start_instrumentation_")
    end subroutine

    subroutine tacho_stop_instrumentation() bind(c, name="tacho_stop_instrumentation_")
    end subroutine

    subroutine dump_as(label) bind(c, name="tacho_dump_")
      import :: c_char
      character(kind=c_char), intent(in) :: label(*)
    end subroutine

    integer(c_int) function ask_presence() bind(c, name="tacho_is_present_")
      import :: c_int
    end function
  end interface

contains

  subroutine tacho_dump(label)
    character(*), intent(in), optional :: label
    ! Of fixed length, so that no allocation is counted.
    character(1024) :: text
    integer :: length

    length = 0
    if (present(label)) then
      length = min(len_trim(label), len(text) - 1)
      text(:length) = label(:length)
    end if
    text(length + 1:length + 1) = c_null_char
    call dump_as(text)
  end subroutine

  logical function tacho_is_present()
    tacho_is_present = ask_presence() /= 0
  end function
end module
