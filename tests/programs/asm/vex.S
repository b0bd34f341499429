/* VEX forms that name r10 and r11, also in the prefix's own register field, and ymm state. Needs AVX2 and BMI2. */
#include "program.inc"

#define EACH_VECTOR .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

FUNCTION(_start)
        BEGIN_ROUNDS
        mov $0x0f, %r10d; mov $0xff, %r11d
        andn %r11, %r10, %rax; EXPECT(0xf0, %rax)
        andn %rax, %r10, %r11; EXPECT(0xf0, %r11)
        blsr %r11, %r10; EXPECT(0xe0, %r10)
        blsi %r10d, %r11d; EXPECT(0x20, %r11)
        mov $4, %r10d; shlx %r10, %r11, %r11; EXPECT(0x200, %r11)
        sarx %r10, table(%rip), %rax; EXPECT(1, %rax)
        rorx $8, %r11, %r10; EXPECT(2, %r10)
        mov $0x0408, %r10d; bextr %r10, %r11, %r10; EXPECT(2, %r10)
        mov $0xf0, %r11d; pdep %r11, %r10, %r10; EXPECT(0x20, %r10)
        mov $-1, %rdx; mulx %r10, %r10, %r11; EXPECT(-0x20, %r10); EXPECT(0x1f, %r11)
        lea table(%rip), %r10; mov $1, %r11d; mov $3, %edx
        mulx (%r10,%r11,8), %rax, %rcx; EXPECT(51, %rax); EXPECT(0, %rcx); EXPECT(3, %rdx)

        /* Vector registers 10 and 11 share the numbers of the borrowed ones. */
        vmovdqu (%r10), %ymm10; vpaddq (%r10), %ymm10, %ymm11
        vpextrq $1, %xmm11, %r11; EXPECT(34, %r11)
        vpcmpeqd %ymm0, %ymm0, %ymm0; vmovdqu indices(%rip), %ymm11
        vpgatherqq %ymm0, (%r10,%ymm11,8), %ymm10
        vmovq %xmm10, %r11; EXPECT(19, %r11)
        vpshufd $0x4e, table(%rip), %ymm1; vmovq %xmm1, %r10; EXPECT(17, %r10)

        /* Upper halves, across code that runs for the first time and a system call. */
        EACH_VECTOR
        mov $(\n + 1), %eax; vmovq %rax, %xmm\n; vpbroadcastq %xmm\n, %ymm\n
        .endr
        call enters_kernel
        EACH_VECTOR
        vextracti128 $1, %ymm\n, %xmm\n; vpextrq $1, %xmm\n, %rax; EXPECT(\n + 1, %rax)
        .endr
        END_ROUNDS
        EXIT(0)
END(_start)

FUNCTION(enters_kernel)
        mov $SYS_GETPID, %eax
        syscall
        ret
END(enters_kernel)

        .data
table:  .quad 16, 17, 18, 19
indices:
        .quad 3, 2, 1, 0
