/* Functions whose cost no compiler can change. scenario.h declares them. */
#include "asm/program.inc"

FUNCTION(spin)
        .cfi_startproc
1:      dec %rdi
        jnz 1b
        ret
        .cfi_endproc
END(spin)

FUNCTION(load_word)
        .cfi_startproc
        mov (%rdi), %rax
        ret
        .cfi_endproc
END(load_word)

FUNCTION(raw_read)
        .cfi_startproc
        xor %eax, %eax
        syscall
        ret
        .cfi_endproc
END(raw_read)
