/* Every arithmetic flag, and the direction flag, survives every kind of transfer. */
#include "program.inc"

#define SET_FLAGS push %rbx; popf
#define CHECK_FLAGS pushf; pop %rax; and $(ARITHMETIC_FLAGS | DIRECTION_FLAG), %eax; cmp %rax, %rbx; REQUIRE(e)

FUNCTION(_start)
        lea patterns(%rip), %r12
next_pattern:
        movzwl (%r12), %ebx
        SET_FLAGS; jmp 1f; 1: jmp 1f; 1: CHECK_FLAGS
        SET_FLAGS; jc 1f; nop; 1: jo 1f; nop; 1: jz 1f; nop; 1: CHECK_FLAGS
        SET_FLAGS; call returns; CHECK_FLAGS
        SET_FLAGS; call checks
        SET_FLAGS; call jumps_to_checks
        SET_FLAGS; call jumps_to_returns; CHECK_FLAGS
        lea checks(%rip), %rdx
        SET_FLAGS; call *%rdx
        SET_FLAGS; call jumps_through_rdx
        SET_FLAGS; call *returns_pointer(%rip); CHECK_FLAGS
        lea 1f(%rip), %rdx
        SET_FLAGS; jmp *%rdx; ud2; 1: CHECK_FLAGS
        lea 1f(%rip), %rdx
        SET_FLAGS; call returns_to_rdx; ud2; 1: CHECK_FLAGS
        lea 1f(%rip), %rdx
        SET_FLAGS; push %rdx; ret; 1: CHECK_FLAGS
        mov %rsp, %rbp
        SET_FLAGS; push %rax; mov %rbp, %rsp; CHECK_FLAGS
        mov $3, %ecx
        SET_FLAGS; 1: loop 1b; jrcxz 1f; ud2; 1: CHECK_FLAGS

        /* The kernel leaves the return address in rcx and the flags in r11. */
        mov $SYS_GETPID, %eax
        SET_FLAGS; syscall; 1: CHECK_FLAGS
        EXPECT(1b, %rcx)
        and $(ARITHMETIC_FLAGS | DIRECTION_FLAG), %r11d
        cmp %r11, %rbx; REQUIRE(e)
        /* brk is a call that a loader has to answer itself. */
        mov $12, %eax; xor %edi, %edi
        SET_FLAGS; syscall; 1: CHECK_FLAGS
        EXPECT(1b, %rcx)

        /* These look as if they write the flags, but with a count of zero they do not. */
        xor %ecx, %ecx
        SET_FLAGS; jmp 1f; 1: shl %cl, %rdx; CHECK_FLAGS
        SET_FLAGS; jmp 1f; 1: shld %cl, %rsi, %rdx; CHECK_FLAGS
        SET_FLAGS; jmp 1f; 1: sar $0, %rdx; CHECK_FLAGS
        SET_FLAGS; jmp 1f; 1: shr $32, %edx; CHECK_FLAGS
        SET_FLAGS; jmp 1f; 1: repe cmpsb; CHECK_FLAGS
        SET_FLAGS; jmp 1f; 1: repne scasb; CHECK_FLAGS

        add $2, %r12
        cmp $patterns_end, %r12
        jne next_pattern
        cld

        /* These write only some flags; a later block reads one of the others. */
        BEGIN_ROUNDS
        stc; jmp 1f; 1: inc %rdx; jmp 1f; 1: REQUIRE(c)
        clc; jmp 1f; 1: dec %rdx; jmp 1f; 1: REQUIRE(nc)
        xor %eax, %eax; jmp 1f; 1: rol $1, %rdx; REQUIRE(z)
        xor %eax, %eax; jmp 1f; 1: bt $3, %rdx; REQUIRE(z)
        mov $127, %al; add $1, %al; jmp 1f; 1: sahf; REQUIRE(o)
        xor %eax, %eax; stc; call returns; adc $0, %eax; EXPECT(1, %rax)
        END_ROUNDS
        EXIT(0)
END(_start)

FUNCTION(returns)
        ret
END(returns)

FUNCTION(checks)
        CHECK_FLAGS
        ret
END(checks)

FUNCTION(jumps_to_checks)
        jmp checks
END(jumps_to_checks)

FUNCTION(jumps_to_returns)
        jc returns
        jmp returns
END(jumps_to_returns)

FUNCTION(jumps_through_rdx)
        jmp *%rdx
END(jumps_through_rdx)

FUNCTION(returns_to_rdx)
        mov %rdx, (%rsp)
        ret
END(returns_to_rdx)

        .data
returns_pointer:
        .quad returns
patterns:
        .word 0xcd5, 0, 0x8d5, 0x001, 0x004, 0x010, 0x040, 0x080, 0x800, 0x400, 0x8d4, 0x0d5, 0xcd5
patterns_end:
