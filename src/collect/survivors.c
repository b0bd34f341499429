#include "collect/survivors.h"

#include <stdlib.h>

#include "base/memory.h"

enum { MOST_NAMED = 8 };

void survivors_deinit(struct survivors *survivors) {
    free(survivors->names);
}

void survivors_add(struct survivors *survivors, pid_t pid, const char *name) {
    char *before = survivors->names;
    if (++survivors->count > MOST_NAMED)
        return;
    survivors->names = must_asprintf("%s%s%d (%.60s)", before ?: "", before ? ", " : "", pid, name);
    free(before);
}

char *survivors_describe(const struct survivors *survivors) {
    static const char opening[] = "still running when the command ended, and profiled only until then:";
    if (survivors->count > MOST_NAMED)
        return must_asprintf("%s processes %s and %zu more", opening, survivors->names, survivors->count - MOST_NAMED);
    return survivors->count
               ? must_asprintf("%s %s %s", opening, survivors->count == 1 ? "process" : "processes", survivors->names)
               : NULL;
}
