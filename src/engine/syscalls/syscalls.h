/* The program's system calls. Most go to the kernel as they are; a table lists those that the engine must know of. */
#pragma once

#include "engine/thread.h"

/* Makes the call that the thread's registers describe, for the syscall instruction at the site. */
void syscalls_perform(struct thread *thread, uintptr_t site);

/* A handler returns the call's result, or SYSCALL_POSTPONED if it has changed nothing. */
typedef long syscall_handler(struct thread *thread, const uint64_t arguments[6]);

/* Passes the thread's call on to the kernel, with these arguments. */
static inline long syscall_pass(struct thread *thread, const uint64_t arguments[6]) {
    return program_syscall((long)thread->context.registers[RAX], arguments);
}

static inline int syscall_number(const struct thread *thread) {
    return (int)thread->context.registers[RAX];
}

/* Copies a string from the program. Returns 0, -EFAULT or -ENAMETOOLONG. */
int syscall_read_string(char *buffer, size_t size, uintptr_t address);

syscall_handler handle_mmap, handle_munmap, handle_mprotect, handle_mremap, handle_shmat, handle_brk;
syscall_handler handle_mlockall, handle_limit;
syscall_handler handle_fork, handle_vfork, handle_clone, handle_clone3, handle_exit, handle_exit_group;
syscall_handler handle_execve, handle_execveat;
syscall_handler handle_sigsuspend, handle_ppoll, handle_pselect, handle_epoll_pwait, handle_io_uring_enter;
syscall_handler handle_descriptor_use, handle_dup_onto, handle_close_range;
syscall_handler handle_path_use, handle_seccomp;
syscall_handler handle_getrandom, handle_read, handle_readv;

bool tasks_is_only_thread(void);
