#include "resolve/demangle.h"

#include <demangle.h>

/* Rust comes first, since its legacy symbols are valid C++ too. */
static char *demangle_with(const char *symbol, int options) {
    char *name = rust_demangle(symbol, DMGL_NO_OPTS);
    return name ? name : cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI | options);
}

char *demangle(const char *symbol) {
    return demangle_with(symbol, DMGL_RET_DROP);
}

char *demangle_in_full(const char *symbol) {
    return demangle_with(symbol, DMGL_NO_OPTS);
}
