/* Prints what differs from run to run, and does an amount of work that depends on it. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/uio.h>

#include "children.h"

static void show(const char *name, size_t value) {
    dprintf(STDOUT_FILENO, "%s %zx\n", name, value);
    spin((long)(value % 1009) + 1);
}

static void *show_random(void *name) {
    size_t bits;
    CHECK(getrandom(&bits, sizeof bits, 0) == sizeof bits);
    show(name, bits);
    return NULL;
}

static void after_exec(void) {
    show_random("exec");
}

static void randomness(void) {
    size_t bits;
    pthread_t thread;
    show("AT_RANDOM", *(size_t *)getauxval(AT_RANDOM));
    show_random("getrandom");
    CHECK(read(dup(open("/dev/urandom", O_RDONLY)), &bits, sizeof bits) == sizeof bits);
    show("urandom", bits);
    struct iovec pieces[] = {{&bits, 3}, {(char *)&bits + 3, 5}};
    CHECK(readv(open("/dev/random", O_RDONLY), pieces, 2) == sizeof bits);
    show("random", bits);
    CHECK(pthread_create(&thread, NULL, show_random, "thread") == 0 && pthread_join(thread, NULL) == 0);
    for (int round = 0; round < 2; round++) {
        pid_t child = fork();
        if (child == 0) {
            show_random("fork");
            execl("/proc/self/exe", "chance", "after_exec", NULL);
        }
        CHECK(ending_of(child) == 0);
    }
}

static void addresses(void) {
    enum { LARGE = 1 << 20 };
    show("stack", (size_t)__builtin_frame_address(0));
    show("argument", (size_t)program_invocation_name);
    show("program", (size_t)addresses);
    show("library", (size_t)stdout);
    show("heap", (size_t)sbrk(LARGE));
    char *mapping = mmap(NULL, LARGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    show("mapping", (size_t)mapping);
    *mapping = 42;
    mapping = mremap(mapping, LARGE, 64L * LARGE, MREMAP_MAYMOVE);
    CHECK(*mapping == 42);
    show("moved", (size_t)mapping);
    show("file", (size_t)mmap(NULL, 8L * LARGE, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0));
    show("vdso", getauxval(AT_SYSINFO_EHDR));
}

SCENARIO_MAIN(SCENARIO(after_exec), SCENARIO(randomness), SCENARIO(addresses))
