/* Where in a process the injected system calls are made.
 *
 * If tacho is killed, a thread runs on from wherever it stands. So the call's instruction is followed by a way back:
 * code that restores the signal mask and the registers, and jumps to where the thread was. That runs only then. It lies
 * in the padding at the end of the process's vDSO, and serves one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

enum { SYSCALL_SIZE = 2 };

/* Starts as zeroes. */
struct injection_site {
    uint64_t vdso_start, vdso_end;
};

/* Returns the address of the call's instruction, or 0 if the vDSO has no room. */
uint64_t site_write_way_back(struct injection_site *site, pid_t tid, const struct user_regs_struct *registers,
                             uint64_t mask);

/* For when that has failed: one of the vDSO's own instructions, with no way back; or 0. */
uint64_t site_find_bare_call(const struct injection_site *site, pid_t tid, bool is_32_bit);
