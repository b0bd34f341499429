/* Preloaded, it makes the first reading of unwind tables take longer than a ring of samples lasts. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

void *dwarf_getcfi_elf(void *elf) {
    static int calls;
    if (__atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED) == 0) {
        fputs("the disk is slow\n", stderr);
        usleep(280000);
    }
    void *(*real)(void *) = (void *(*)(void *))dlsym(RTLD_NEXT, "dwarf_getcfi_elf");
    return real(elf);
}
