/* General, SSE and x87 registers and the rounding mode survive code that runs for the first time. */
#include "program.inc"

#define EACH_VECTOR .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define EACH_GENERAL .set value, 0; .irp name, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
#define ROUND_TO_ZERO 0x7f80

FUNCTION(_start)
        /* As the kernel starts a static program: an aligned stack, and no exit handler in rdx. */
        test $15, %rsp; REQUIRE(z)
        EXPECT(0, %rdx)
        stmxcsr word(%rip); EXPECT(0x1f80, word(%rip))

        BEGIN_ROUNDS
        movq $ROUND_TO_ZERO, word(%rip); ldmxcsr word(%rip)
        movq $1234, word(%rip); fildq word(%rip)
        EACH_VECTOR
        mov $(\n + 1), %eax; movq %rax, %xmm\n; punpcklqdq %xmm\n, %xmm\n
        .endr
        mov $SYS_GETPID, %eax; syscall
        EACH_GENERAL
        .set value, value - 1; mov $value, %\name
        .endr

        call wanders
        call *pointer(%rip)

        EACH_GENERAL
        .set value, value - 1; EXPECT(value, %\name)
        .endr
        EACH_VECTOR
        psrldq $8, %xmm\n; movq %xmm\n, %rax; EXPECT(\n + 1, %rax)
        .endr
        fistpq word(%rip); EXPECT(1234, word(%rip))
        stmxcsr word(%rip); EXPECT(ROUND_TO_ZERO, word(%rip))
        END_ROUNDS
        EXIT(0)
END(_start)

FUNCTION(wanders)
        .rept 20
        jmp 1f; ud2; 1:
        .endr
        jmp *pointer(%rip)
END(wanders)

/* One long block, with instructions that lie across page boundaries. */
FUNCTION(straight)
        .rept 600
        nopl 0x12345678(%rax)
        .endr
        ret
END(straight)

        .data
word:   .quad 0
pointer:
        .quad straight
