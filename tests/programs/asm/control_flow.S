/* Branches and returns that compilers seldom write. */
#include "program.inc"

FUNCTION(_start)
        mov %rsp, %r15
        BEGIN_ROUNDS
        xor %eax, %eax; mov $5, %ecx; 1: inc %eax; loop 1b; EXPECT(5, %rax)
        xor %eax, %eax; mov $9, %ecx; 1: inc %eax; cmp $3, %eax; loopne 1b; EXPECT(6, %rcx)
        mov $4, %ecx; 1: cmp %eax, %eax; loope 1b; EXPECT(0, %rcx)
        jrcxz 1f; ud2
1:      bts $32, %rcx; jrcxz 2f; jecxz 1f; 2: ud2
1:
        push $5; push $6; call pops_arguments; EXPECT(11, %rax)
        call drops_what_it_pushed; cmp %rsp, %r15; REQUIRE(e)
        lea 1f(%rip), %rax; push %rax; ret; ud2
1:      call 1f
1:      pop %rax; EXPECT(1b, %rax)
        call skips_two_bytes; ud2
        call outer
        push $prefixed; call *(%rsp); pop %rax
        bnd call prefixed
        enter $32, $0; leave

        /* One address that is both a return point and the target of an indirect jump. */
        mov $3, %ebx; lea 1f(%rip), %rbp; call prefixed
1:      dec %ebx; jz 1f; jmp *%rbp
1:
        /* A jump into the middle of an instruction, past its prefix. */
        movq $0, cell(%rip); mov $2, %ebx
1:      lock
2:      incq cell(%rip); dec %ebx; jnz 2b; EXPECT(2, cell(%rip))

        /* Jump tables, of addresses and of offsets. */
        xor %eax, %eax; mov $11, %ebx
1:      mov %ebx, %ecx; and $3, %ecx; notrack jmp *addresses(,%rcx,8)
.Lcase0: add $1, %eax
.Lcase1: add $10, %eax
.Lcase2: add $100, %eax; dec %ebx; jns 1b; jmp 1f
.Lcase3: lea offsets(%rip), %rdx; movslq 4(%rdx), %rcx; add %rdx, %rcx; jmp *%rcx
1:      EXPECT(3 * (111 + 110 + 100 + 100), %rax)

        cmp %rsp, %r15; REQUIRE(e)
        END_ROUNDS

        /* Targets that agree in their low 16 bits, which is the worst case for a hashed lookup. */
        xor %eax, %eax; mov $11, %ebx
1:      mov %ebx, %ecx; and $3, %ecx; shl $16, %ecx; add $aliases, %rcx; call *%rcx; dec %ebx; jns 1b
        EXPECT(3 * (1 + 2 + 3 + 4), %rax)
        EXIT(0)
END(_start)

FUNCTION(pops_arguments)
        mov 8(%rsp), %rax
        add 16(%rsp), %rax
        ret $16
END(pops_arguments)

/* As V8's stubs do. The load of rsp makes it look like a switch of stacks. */
FUNCTION(drops_what_it_pushed)
        mov %rsp, %rax; mov %rax, %rsp
        pop %rax; push $1; push $2; push %rax
        ret $16
END(drops_what_it_pushed)

FUNCTION(skips_two_bytes)
        addq $2, (%rsp)
        ret
END(skips_two_bytes)

FUNCTION(outer)
        call returns_to_grandparent
        ud2
END(outer)

FUNCTION(returns_to_grandparent)
        add $8, %rsp
        ret
END(returns_to_grandparent)

FUNCTION(prefixed)
        endbr64
        rep ret
END(prefixed)

FUNCTION(aliases)
        .irp step, 1, 2, 3, 4
        add $\step, %eax
        ret
        .org aliases + \step * 0x10000, 0xcc
        .endr
END(aliases)

        .data
cell:   .quad 0
addresses:
        .quad .Lcase0, .Lcase1, .Lcase2, .Lcase3
offsets:
        .long .Lcase0 - offsets, .Lcase2 - offsets
