/* Loads, calls and unloads each library named, three times over, and prints what it returns. */
#include <dlfcn.h>

#include "scenario.h"

int main(int argc, char **argv) {
    for (int round = 0; round < 3; round++) {
        for (int i = 1; i < argc; i++) {
            void *library = dlopen(argv[i], RTLD_NOW);
            CHECK(library);
            int (*work)(void) = (int (*)(void))dlsym(library, "library_work");
            CHECK(work);
            printf("%d\n", work());
            CHECK(dlclose(library) == 0);
        }
    }
    return 0;
}
