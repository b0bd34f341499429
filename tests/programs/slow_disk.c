/* Preloaded, it makes the first reading of an ELF file take half a second. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

void *elf_begin(int fd, int command, void *archive) {
    static int calls;
    if (__atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED) == 0) {
        fputs("the disk is slow\n", stderr);
        usleep(500000);
    }
    void *(*real)(int, int, void *) = (void *(*)(int, int, void *))dlsym(RTLD_NEXT, "elf_begin");
    return real(fd, command, archive);
}
