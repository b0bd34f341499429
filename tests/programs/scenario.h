/* A test program is a table of scenarios, of which its first argument picks one. A scenario checks what it can see
 * itself, and calls functions of known cost so that the test can check the profile. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
void spin(long rounds);                           /* 2 * rounds + 1 instructions */
long load_word(const long *address);              /* 2 instructions; the first loads */
long raw_read(int fd, void *buffer, size_t size); /* 3 instructions; returns -errno on failure */
#ifdef __cplusplus
}
#endif

/* The function keeps its name and is really called. */
#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

/* After a call, keeps it from becoming a jump or a loop. */
#define NO_TAIL_CALL() __asm__ volatile("")

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            _Exit(99);                                                              \
        }                                                                           \
    } while (0)

struct scenario {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define SCENARIO(function) {#function, function}
/* clang-format on */

#define SCENARIO_MAIN(...)                                                  \
    int main(int argc, char **argv) {                                       \
        static const struct scenario scenarios[] = {__VA_ARGS__};           \
        for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) { \
            if (argc > 1 && strcmp(argv[1], scenarios[i].name) == 0) {      \
                scenarios[i].run();                                         \
                return 0;                                                   \
            }                                                               \
        }                                                                   \
        fputs("no such scenario\n", stderr);                                \
        return 98;                                                          \
    }
