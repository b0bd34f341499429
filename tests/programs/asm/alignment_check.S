/* Sets the alignment-check flag, as processor detection in the JVM does, and runs new code under it: in the file, and
 * at an odd address in writable memory. */
#include "program.inc"

#define ALIGNMENT_CHECK 0x40000

FUNCTION(_start)
        mov $9, %eax                    /* mmap(0, 4096, read | write | execute, private | anonymous) */
        xor %edi, %edi
        mov $4096, %esi
        mov $7, %edx
        mov $0x22, %r10d
        syscall
        lea 1(%rax), %rbx
        mov %rbx, %rdi
        lea template(%rip), %rsi
        mov $template_end - template, %ecx
        rep movsb

        pushfq
        orq $ALIGNMENT_CHECK, (%rsp)
        popfq
        BEGIN_ROUNDS
        call *%rbx
        EXPECT(42, %rax)
        END_ROUNDS
        pushfq
        testq $ALIGNMENT_CHECK, (%rsp)
        REQUIRE(nz)
        EXIT(0)
END(_start)

        .data
template:
        mov $40, %eax
        add $2, %rax
        ret
template_end:
