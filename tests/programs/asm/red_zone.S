/* The 128 bytes below rsp belong to the program across everything but its own calls. */
#include "program.inc"

#define CHECK_ZONE mov $-16, %rax; 2: cmp %rax, (%rsp,%rax,8); REQUIRE(e); inc %rax; jnz 2b

FUNCTION(_start)
        BEGIN_ROUNDS
        call leaf
        END_ROUNDS
        EXIT(0)
END(_start)

FUNCTION(leaf)
        mov $-16, %rax
1:      mov %rax, (%rsp,%rax,8)
        inc %rax
        jnz 1b
        CHECK_ZONE
        stc; jmp 1f; 1: jc 1f; ud2; 1: CHECK_ZONE
        lea 1f(%rip), %rdx; stc; jmp *%rdx; 1: REQUIRE(c); CHECK_ZONE
        mov $SYS_GETPID, %eax; syscall; CHECK_ZONE
        lea buffer(%rip), %rdi; mov $9, %ecx; rep stosb; CHECK_ZONE
        mov %rsp, %r10; mov %r10, %rsp; CHECK_ZONE
        xor %eax, %eax; cpuid; CHECK_ZONE
        jmp tail
END(leaf)

FUNCTION(tail)
        CHECK_ZONE
        lea indirect_tail(%rip), %r11
        jmp *%r11
END(tail)

FUNCTION(indirect_tail)
        CHECK_ZONE
        ret
END(indirect_tail)

        .lcomm buffer, 16
