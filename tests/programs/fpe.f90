! Raises 4 divisions by zero in ratio, and then 3 invalid operations in difference.
module arithmetic
contains
    function ratio(x, y)
        use, intrinsic :: ieee_arithmetic
        real(8) :: x, y, ratio
        ratio = x / y
        if (ieee_is_nan(ratio)) stop 1
    end function

    function difference(x, y)
        real(8) :: x, y, difference
        difference = x - y
    end function
end module

program exceptions
    use arithmetic
    real(8), volatile :: zero = 0, infinite, undefined
    do i = 1, 4
        infinite = ratio(1d0, zero)
    end do
    do i = 1, 3
        undefined = difference(infinite, infinite)
    end do
    print *, infinite, undefined
    stop
end program
