/* A function that is known from a list of names, with no file behind it. */
#pragma once

#include <stdint.h>

struct plain_symbol {
    uint64_t start;
    uint64_t size;
    const char *name;
};
