/* work is called once, and its detour, like a cold part with no symbol, jumps back into its middle 100 times. */
#include "program.inc"

FUNCTION(_start)
        call work
        EXIT(0)
END(_start)

FUNCTION(work)
        mov $100, %ecx
1:      jmp detour
back:   dec %ecx
        jnz 1b
        ret
END(work)

FUNCTION(detour)
        jmp back
END(detour)
