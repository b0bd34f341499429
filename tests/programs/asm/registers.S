/* r10 and r11, which the engine borrows, in every operand position, beside every implicit register. */
#include "program.inc"

FUNCTION(_start)
        BEGIN_ROUNDS
        /* Widths: a 32-bit write clears the top half, narrower ones keep the rest. */
        mov $-1, %r10; mov $5, %r10d; EXPECT(5, %r10)
        mov $-1, %r11; mov $0, %r11w; EXPECT(-0x10000, %r11)
        mov $-1, %r10; mov $0, %r10b; EXPECT(-0x100, %r10)
        movabs $0x1122334455667788, %r11; bswap %r11; shr $56, %r11; EXPECT(0x88, %r11)
        mov $0x80, %r10d; movsbq %r10b, %r11; EXPECT(-128, %r11)

        /* Both at once, and conditional writes. */
        mov $3, %r10d; mov $4, %r11d
        xchg %r10, %r11; EXPECT(4, %r10); EXPECT(3, %r11)
        xadd %r10, %r11; EXPECT(3, %r10); EXPECT(7, %r11)
        imul $5, %r10, %r11; EXPECT(15, %r11)
        lea 1(%r10,%r11,2), %r10; EXPECT(34, %r10)
        cmovne %r10, %r11; EXPECT(15, %r11)
        cmove %r10, %r11; EXPECT(34, %r11)
        sete %r10b; EXPECT(1, %r10)
        xor %eax, %eax; bsf %rax, %r11; EXPECT(34, %r11)
        mov $9, %eax; xchg %rax, %r10; EXPECT(1, %rax); EXPECT(9, %r10)

        /* Base and index. */
        lea table(%rip), %r10; mov $2, %r11d
        mov (%r10,%r11,8), %rax; EXPECT(12, %rax)
        mov 8(%r11,%r10), %al; EXPECT(0, %rax)
        mov table(,%r11,8), %rax; EXPECT(12, %rax)
        mov (%r10d,%r11d,4), %eax; EXPECT(11, %rax)
        mov (%r10,%r11,8), %r11; EXPECT(12, %r11)
        mov %r10, 32(%r10); EXPECT(table, table+32(%rip))
        mov (%r10), %r10; EXPECT(10, %r10)
        mov table+8(%rip), %r11; EXPECT(11, %r11)
        .irp other, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r12, r13, r14, r15
        mov $100, %\other; lea table(%rip), %r10; mov $1, %r11d
        add (%r10,%r11,8), %\other; lea (%\other,%r11), %r10
        EXPECT(111, %\other); EXPECT(112, %r10)
        .endr

        /* Implicit operands. */
        mov $6, %eax; mov $7, %r10d; mul %r10; EXPECT(42, %rax); EXPECT(0, %rdx)
        mov $5, %r11d; div %r11; EXPECT(8, %rax); EXPECT(2, %rdx)
        mov $4, %ecx; shl %cl, %r10; EXPECT(112, %r10)
        mov $-1, %r11; shld %cl, %r11, %r10; EXPECT(0x70f, %r10)
        lea pair(%rip), %r10; movq $1, (%r10); movq $2, 8(%r10)
        mov $1, %eax; mov $2, %edx; mov $3, %ebx; mov $4, %ecx; xor %r11d, %r11d
        lock cmpxchg16b (%r10,%r11); REQUIRE(e); EXPECT(3, (%r10)); EXPECT(4, 8(%r10))
        mov $3, %eax; mov $8, %r11d; lock cmpxchg %r11, (%r10); EXPECT(8, (%r10))
        xchg %r11, 8(%r10); EXPECT(4, %r11)

        /* The stack. */
        mov $21, %r10d; push %r10; pop %r11; EXPECT(21, %r11)
        lea table(%rip), %r10; push 8(%r10); pop 32(%r10); EXPECT(11, 32(%r10))
        push $33; mov (%rsp), %r11; mov %r10, (%rsp); pop %rax; EXPECT(33, %r11); EXPECT(table, %rax)
        mov %rsp, %r11; sub $64, %rsp; mov %r11, %rsp; cmp %rsp, %r11; REQUIRE(e)
        lea -64(%rsp), %r10; xchg %r10, %rsp; xchg %r10, %rsp; cmp %rsp, %r11; REQUIRE(e)

        /* High bytes cannot be encoded together with a REX prefix. */
        mov $0x1234, %eax; mov $0x5678, %ebx; xchg %ah, %bh; EXPECT(0x5634, %rax); EXPECT(0x1278, %rbx)
        mov %ah, pair(%rip); movzbl %bh, %ecx; add pair(%rip), %ch; EXPECT(0x5612, %rcx)

        /* Vector instructions with a general operand. */
        mov $77, %r10d; movq %r10, %xmm10; movq %xmm10, %r11; EXPECT(77, %r11)
        cvtsi2sd %r11, %xmm11; addsd %xmm11, %xmm11; cvttsd2si %xmm11, %r10; EXPECT(154, %r10)
        pinsrw $3, %r10d, %xmm2; pextrw $3, %xmm2, %r11d; EXPECT(154, %r11)

        /* Targets, and values carried through calls. */
        lea adds(%rip), %r10; xor %r11d, %r11d; call *%r10; EXPECT(1, %r11); EXPECT(adds, %r10)
        lea pointers(%rip), %r10; call *-8(%r10,%r11,8); EXPECT(2, %r11); EXPECT(pointers, %r10)
        lea 1f(%rip), %r11; jmp *%r11; ud2; 1: EXPECT(1b, %r11)

        /* r10 is a system call's fourth argument: rt_sigprocmask refuses any size but 8. */
        .irp size, 8, 7
        mov $14, %eax; xor %edi, %edi; xor %esi, %esi; lea pair(%rip), %rdx; mov $\size, %r10d
        syscall
        EXPECT((\size - 8) * 22, %rax); EXPECT(\size, %r10)
        .endr

        /* With fs, which stays the program's. */
        mov $158, %eax; mov $0x1002, %edi; lea table(%rip), %rsi; syscall
        mov $8, %r10d; mov %fs:8(%r10), %r11; EXPECT(12, %r11)
        END_ROUNDS
        EXIT(0)
END(_start)

FUNCTION(adds)
        inc %r11
        ret
END(adds)

        .data
        .balign 16
pair:   .quad 0, 0
table:  .quad 10, 11, 12, 13, 0
pointers:
        .quad adds
