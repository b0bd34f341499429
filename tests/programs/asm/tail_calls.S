/* Transfers between functions that are not call instructions. */
#include "program.inc"

FUNCTION(_start)
        mov $500000, %edi
        call ping
        mov $10, %ebx
1:      mov %ebx, %edi
        call if_odd
        dec %ebx
        jnz 1b
        mov $7, %edi
        call restart
        call falls
        call enters_middle
        EXIT(0)
END(_start)

/* A million jumps between the two: 2 * 500,001 + 1 instructions here and 500,000 in pong. */
FUNCTION(ping)
        dec %edi
        jns pong
        ret
END(ping)

FUNCTION(pong)
        jmp ping
END(pong)

/* Of ten calls, five go on to odd. */
FUNCTION(if_odd)
        test $1, %edi
        jnz odd
        ret
END(if_odd)

FUNCTION(odd)
        nop
        ret
END(odd)

/* A loop, not recursion: one call and 15 instructions. */
FUNCTION(restart)
        dec %edi
        jnz restart
        ret
END(restart)

FUNCTION(falls)
        nop
END(falls)
FUNCTION(fallen_into)
        nop
        ret
END(fallen_into)

FUNCTION(enters_middle)
        jmp .Lmiddle
END(enters_middle)

FUNCTION(has_middle)
        ud2
.Lmiddle:
        nop
        nop
        ret
END(has_middle)
