/* The processes that outlive the command, for a warning that names them. */
#pragma once

#include <sys/types.h>

struct survivors {
    size_t count;
    char *names;
};

void survivors_deinit(struct survivors *survivors);
void survivors_add(struct survivors *survivors, pid_t pid, const char *name);

/* NULL if there are none. The caller frees it. */
char *survivors_describe(const struct survivors *survivors);
