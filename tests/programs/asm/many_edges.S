/* Each of a thousand functions calls each of a thousand others, twice. */
#define COUNT 1000

        .altmacro
        .macro define_pair number
        .balign 64
        .type callee\number, @function
callee\number:
        ret
        .size callee\number, . - callee\number
        .balign 8
        .type caller\number, @function
caller\number:
        lea callee0(%rip), %rbx
        mov $COUNT, %ebp
1:      call *%rbx
        add $64, %rbx
        dec %ebp
        jnz 1b
        ret
        .size caller\number, . - caller\number
        .endm

        .text
        .set next, 0
        .rept COUNT
        define_pair %next
        .set next, next + 1
        .endr
        .noaltmacro

        .globl _start
        .type _start, @function
_start: mov $2, %r14d
1:      lea caller0(%rip), %r12
        mov $COUNT, %r13d
2:      call *%r12
        add $64, %r12
        dec %r13d
        jnz 2b
        dec %r14d
        jnz 1b
        mov $231, %eax
        xor %edi, %edi
        syscall
        .size _start, . - _start

        .section .note.GNU-stack, "", @progbits
