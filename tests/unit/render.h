/* Views and summaries as strings, which the caller frees. */
#pragma once

#include "support.h"

enum { FLAT, GRAPH, TREE, THREADS, OBJECTS, USAGE };

struct request {
    int view;
    event_id event;
    bool json;
    bool bottom_up;
    size_t width;
    size_t limit;
    const char *function;
    const char *object;
};

char *render(const struct profile *profile, struct request request);
char *summarise(const struct profile *profile, const char *path, bool quiet);

/* Frees the text. Set UPDATE_GOLDEN to accept new text, and read the difference before committing it. */
void assert_golden(char *text, const char *name);
