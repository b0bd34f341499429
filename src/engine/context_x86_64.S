#include "engine/context_x86_64.h"

#include <asm/errno.h>
#include <asm/unistd.h>

        .macro function name
        .globl \name
        .hidden \name
        .type \name, @function
\name:
        .endm

        .macro label name
        .globl \name
        .hidden \name
\name:
        .endm

        /* Every register but rsp, r10 and r11, with its number. */
        .macro for_each_plain_register action
        \action rax, 0; \action rcx, 1; \action rdx, 2; \action rbx, 3; \action rbp, 5; \action rsi, 6; \action rdi, 7
        \action r8, 8; \action r9, 9; \action r12, 12; \action r13, 13; \action r14, 14; \action r15, 15
        .endm

        .macro save name, number
        mov %\name, %gs:8 * \number
        .endm

        .macro load name, number
        mov %gs:8 * \number, %\name
        .endm

        /* From the array at rsi into the kernel's argument registers; the number from rdi. */
        .macro load_syscall
        mov %rdi, %rax
        mov (%rsi), %rdi
        mov 16(%rsi), %rdx
        mov 24(%rsi), %r10
        mov 32(%rsi), %r8
        mov 40(%rsi), %r9
        mov 8(%rsi), %rsi
        .endm

        /* A sampler that finds the thread in the kernel gets the program's stack, and its pc in r15. */
        .macro pose_as_program
        push %rbx; push %rbp; push %r12; push %r15
        mov %rsp, %r12
        load rbx, 3; load rsp, 4; load rbp, 5; load r15, 1
        .endm

        .macro end_pose
        mov %r12, %rsp
        pop %r15; pop %r12; pop %rbp; pop %rbx
        .endm

        .macro load_features
        mov %esi, %eax
        shr $32, %rsi
        mov %esi, %edx
        .endm

        .text

        /* Starts on a stack of its own, to leave the program's as the kernel made it. */
function _start
        mov %rsp, %rdi
        lea startup_stack_top(%rip), %rsp
        call engine_start

function leave_cache
        save rsp, 4
        mov %gs:CONTEXT_ENGINE_STACK, %rsp
        for_each_plain_register save
        mov %r10, %gs:CONTEXT_SCRATCH
        mov %r11, %gs:CONTEXT_TOTAL
        pushfq
        popq %gs:CONTEXT_RFLAGS
function run_from_context
        mov %gs:CONTEXT_ENGINE_STACK, %rsp
        pushq $0x202                    /* C needs the direction and alignment-check flags clear */
        popfq
        call dispatch
        pushq %gs:CONTEXT_RFLAGS
        popfq
        for_each_plain_register load
        mov %gs:CONTEXT_SCRATCH, %r10
        mov %gs:CONTEXT_TOTAL, %r11
        load rsp, 4
        jmp *%gs:CONTEXT_RESUME

function program_syscall
        load_syscall
        pose_as_program
label program_syscall_window
        cmpl $0, %gs:CONTEXT_INTERRUPTED
        jne program_syscall_postpone
        syscall
label program_syscall_done
        end_pose
        ret
label program_syscall_postpone
        mov $SYSCALL_POSTPONED, %rax
        jmp program_syscall_done

function program_syscall_now
        xor %edx, %edx
function clone_into_engine
        push %r13
        mov %rdx, %r13
        load_syscall
        pose_as_program
        syscall
label program_syscall_now_done
        test %rax, %rax
        jnz 1f
        mov %r13, %rdi
        test %rdi, %rdi
        jz 1f
        call thread_begin
1:      end_pose
        pop %r13
        ret

function release_and_exit
        movl $1, (%rdi)
        mov %esi, %edi
        movabs $ENGINE_CALL_MARK, %r9
        mov $__NR_exit, %eax
        syscall

        /* The kernel leaves the alignment-check flag as the program had it. */
function enter_signal_handler
        pushq $0x202
        popfq
        jmp signals_arrive

function return_from_signal
        movabs $ENGINE_CALL_MARK, %r9
        mov $__NR_rt_sigreturn, %eax
        syscall

function store_avx_registers
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        vmovdqu %ymm\n, 64 * \n(%rdi)
        .endr
        ret

function store_avx512_registers
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
        vmovdqu64 %zmm\n, 64 * \n(%rdi)
        .endr
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7
        kmovw %k\n, 64 * 32 + 2 * \n(%rdi)
        .endr
        ret

label guarded_start
function guarded_copy
        mov %rdx, %rcx
        rep movsb
        xor %eax, %eax
        ret

function guarded_xsave
        load_features
        xsave64 (%rdi)
        xor %eax, %eax
        ret

function guarded_xrstor
        load_features
        xrstor64 (%rdi)
        xor %eax, %eax
        ret

function guarded_fxrstor
        fxrstor64 (%rdi)
        xor %eax, %eax
        ret

label guarded_fault
        mov $-EFAULT, %eax
        ret

        .bss
        .balign 16
        .skip 65536
startup_stack_top:

        .section .note.GNU-stack, "", @progbits
