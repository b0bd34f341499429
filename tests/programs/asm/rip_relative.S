/* Operands relative to rip, above all with an immediate after the displacement. Also runs as a static PIE. */
#include "program.inc"

FUNCTION(_start)
        BEGIN_ROUNDS
        movq $0x11223344, cell(%rip); mov cell(%rip), %rax; EXPECT(0x11223344, %rax)
        movb $0x55, cell(%rip); EXPECT(0x11223355, cell(%rip))
        movw $0x6677, cell+2(%rip); EXPECT(0x66773355, cell(%rip))
        andl $0xff, cell(%rip); addq $3, cell(%rip); EXPECT(0x58, cell(%rip))
        imul $1000, cell(%rip), %r10; EXPECT(88000, %r10)
        shlq $4, cell(%rip); testb $0x80, cell(%rip); REQUIRE(nz)
        lock btsq $0, cell(%rip); REQUIRE(nc); EXPECT(0x581, cell(%rip))
        pshufd $0x4e, vector(%rip), %xmm0; movq %xmm0, %rax; EXPECT(2, %rax)
        push cell(%rip); pop other(%rip); EXPECT(0x581, other(%rip))
        mov $0x581, %eax; mov $7, %r11d; lock cmpxchg %r11, cell(%rip); EXPECT(7, cell(%rip))
        lea vector(%rip), %rax; lea vector(%eip), %r11d; cmp %eax, %r11d; REQUIRE(e)

        /* Data a gigabyte away, and code read as data. */
        movq $9, far_cell(%rip); EXPECT(9, far_cell(%rip))
1:      nop
        cmpb $0x90, 1b(%rip); REQUIRE(e)

        lea 1f(%rip), %rax; mov %rax, cell(%rip); jmp *cell(%rip); ud2
1:      lea return_address(%rip), %rax; mov %rax, cell(%rip); call *cell(%rip)
1:      lea 1b(%rip), %rdx; cmp %rax, %rdx; REQUIRE(e)
        END_ROUNDS
        EXIT(0)
END(_start)

FUNCTION(return_address)
        mov (%rsp), %rax
        ret
END(return_address)

        .data
        .balign 16
vector: .quad 1, 2
cell:   .quad 0
other:  .quad 0
        .bss
        .skip 1 << 30
far_cell:
        .skip 8
