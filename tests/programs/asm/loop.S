/* 6,000,004 instructions: 4,000,004 in _start and 2,000,000 in leaf, which is called 1,000,000 times. */
#include "program.inc"

FUNCTION(_start)
        mov $1000000, %ebx
1:      call leaf
        nop
        dec %ebx
        jnz 1b
        EXIT(0)
END(_start)

FUNCTION(leaf)
        inc %r8
        ret
END(leaf)
