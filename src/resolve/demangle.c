#include "resolve/demangle.h"

#include <libiberty/demangle.h>

/* Rust comes first, since its legacy symbols are valid C++ too. cplus_demangle would link a second must_malloc. */
char *demangle(const char *symbol) {
    char *name = rust_demangle(symbol, DMGL_NO_OPTS);
    return name ? name : cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}
