/* Runs a command with system calls refused, as a container's seccomp filter does.
 * Usage: refuse perf[,ptrace][,personality][,vm] COMMAND... */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scenario.h"

static void refuse(unsigned number) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (strstr(argv[1], "perf"))
        refuse(SYS_perf_event_open);
    if (strstr(argv[1], "ptrace"))
        refuse(SYS_ptrace);
    if (strstr(argv[1], "personality"))
        refuse(SYS_personality);
    if (strstr(argv[1], "vm"))
        refuse(SYS_process_vm_readv);
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    return 127;
}
