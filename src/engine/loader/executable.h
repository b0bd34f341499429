/* Finds out, before exec, whether the engine can run a file: after exec it is too late to return an error. */
#pragma once

#include <stdbool.h>

/* The kernel's limits. */
enum { MOST_SCRIPTS = 5, SCRIPT_LINE_SIZE = 256 };

struct executable {
    int file; /* the ELF program that will run: for a script, its last interpreter */
    int script_count;
    struct script {
        char line[SCRIPT_LINE_SIZE + 1];
        const char *interpreter, *option;
    } scripts[MOST_SCRIPTS + 1];

    /* When it cannot be run: why, and an errno that says more, or 0. */
    char problem[512];
    int error;
    bool is_hopeless;   /* the kernel will refuse it too */
    bool is_plain_text; /* shells run such a file as a script of their own */
};

/* The folder, path and flags are execveat's. On success the caller closes the file. */
bool executable_open(struct executable *executable, int folder, const char *path, int flags);
