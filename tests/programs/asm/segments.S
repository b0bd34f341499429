/* The program's own gs, which the engine also needs, and transfers that name a segment. */
#include "program.inc"

#define ARCH_PRCTL(code) mov $158, %eax; mov $(code), %edi; syscall
#define ARCH_SET_GS 0x1001
#define ARCH_GET_GS 0x1004

FUNCTION(_start)
        lea area(%rip), %rsi; ARCH_PRCTL(ARCH_SET_GS); EXPECT(0, %rax)
        lea word(%rip), %rsi; ARCH_PRCTL(ARCH_GET_GS); EXPECT(area, word(%rip))

        BEGIN_ROUNDS
        movq $5, %gs:8; EXPECT(5, area + 8(%rip))
        movabs %gs:8, %rax; EXPECT(5, %rax)
        mov $6, %al; movabs %al, %gs:8; EXPECT(6, %gs:8)
        mov $1, %r10d; mov $8, %r11d
        mov %r11, %gs:8(%r11, %r10, 8); EXPECT(8, area + 24(%rip))
        stc; adc %gs:(%r11), %r10; EXPECT(8, %r10)
        mov %gs:(%r11), %r11; EXPECT(6, %r11)
        mov $4, %ebp; mov $4, %esi; mov %gs:(%rbp, %rsi), %rdi; EXPECT(6, %rdi); EXPECT(4, %rbp)
        mov $-8, %rcx; imul $3, %gs:16(%ecx), %rdx; EXPECT(18, %rdx)
        movdqu %gs:8, %xmm9; movq %xmm9, %rax; EXPECT(6, %rax)
        pushq %gs:8; popq %gs:32; EXPECT(6, area + 32(%rip))
        movq $leaf, %gs:40; call *%gs:40

        pushq $0x33; pushq $1f; lretq; ud2; 1:
        mov %rsp, %rbx
        pushq $0x2b; push %rbx; pushq $0x203; pushq $0x33; pushq $1f; iretq; ud2; 1:
        REQUIRE(c); cmp %rsp, %rbx; REQUIRE(e)
        lcall *far_leaf_pointer(%rip); cmp %rsp, %rbx; REQUIRE(e)
        ljmp *onward_pointer(%rip); ud2
onward:
        END_ROUNDS

        mov $7, %eax; xor %ecx, %ecx; cpuid
        test $1, %bl; jz 1f
        lea area + 8(%rip), %r11; wrgsbase %r11; EXPECT(6, %gs:0)
        rdgsbase %rdx; EXPECT(area + 8, %rdx)
1:      EXIT(0)
END(_start)

FUNCTION(leaf)
        ret
END(leaf)

FUNCTION(far_leaf)
        lretl
END(far_leaf)

        .data
far_leaf_pointer: .long far_leaf; .word 0x33
onward_pointer:   .long onward; .word 0x33
        .balign 8
word:   .quad 0
area:   .skip 64
