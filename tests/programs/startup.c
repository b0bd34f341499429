/* Prints what a program inherits, leaving out whatever differs between two native runs. */
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "scenario.h"

extern const ElfW(Ehdr) __ehdr_start;
extern const char _start[];

static void print_auxiliary_vector(void) {
    static const int stable[] = {AT_PHENT, AT_PHNUM, AT_PAGESZ, AT_FLAGS,  AT_UID,   AT_EUID,
                                 AT_GID,   AT_EGID,  AT_HWCAP,  AT_CLKTCK, AT_SECURE};
    for (size_t i = 0; i < sizeof stable / sizeof *stable; i++)
        printf("auxv %d %lx\n", stable[i], getauxval(stable[i]));
    printf("execfn %s\nplatform %s\n", (char *)getauxval(AT_EXECFN), (char *)getauxval(AT_PLATFORM));
    printf("interpreter %d\nvdso %d\n", getauxval(AT_BASE) != 0, getauxval(AT_SYSINFO_EHDR) != 0);
    CHECK(getauxval(AT_ENTRY) == (unsigned long)_start);
    CHECK(getauxval(AT_PHDR) == (unsigned long)&__ehdr_start + __ehdr_start.e_phoff);
    CHECK(getauxval(AT_RANDOM) != 0);
}

static void print_signals(void) {
    sigset_t blocked;
    stack_t alternate;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && sigaltstack(NULL, &alternate) == 0);
    printf("alternate stack %d\n", alternate.ss_flags);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            printf("signal %d action %ld blocked %d\n", number, (long)action.sa_handler, sigismember(&blocked, number));
    }
}

static void print_process(void) {
    char path[PATH_MAX] = "", name[16] = "";
    CHECK(readlink("/proc/self/exe", path, sizeof path - 1) > 0 && prctl(PR_GET_NAME, name) == 0);
    printf("exe %s\nname %s\nin the first group of its session %d\n", path, name, getpgrp() == getsid(0));
    for (int fd = 0; fd < 64; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("descriptor %d\n", fd);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        CHECK(getrlimit(resource, &limit) == 0);
        printf("limit %d %lu\n", resource, limit.rlim_cur);
    }
}

int main(int argc, char **argv) {
    for (int i = 0; i < argc; i++)
        printf("argument [%s]\n", argv[i]);
    for (char **variable = environ; *variable; variable++)
        printf("environment [%s]\n", *variable);
    print_auxiliary_vector();
    print_signals();
    print_process();
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    spin(1000);
    return 0;
}
