#include "resolve/names.h"

#include <string.h>

#include "base/array.h"
#include "base/memory.h"
#include "resolve/demangle.h"

#define DIGITS "0123456789"

enum suffix_meaning { RENAMED, CLONE, OUTLINED };

/* What compilers append to a symbol. `.N` follows; without that, "main.part" is a function of Go's. */
static const struct suffix {
    const char *text;
    enum suffix_meaning meaning;
    bool may_be_bare;
    const char *note;
} suffixes[] = {
    {".lto_priv", RENAMED, false, NULL},
    {".llvm", RENAMED, false, NULL},
    {".__uniq", RENAMED, false, NULL},
    {".localalias", RENAMED, true, NULL},
    {".part", CLONE, false, NULL},
    {".isra", CLONE, false, NULL},
    {".constprop", CLONE, false, NULL},
    {".specialized", CLONE, false, NULL},
    {".simdclone", CLONE, false, NULL},
    {".cold", CLONE, true, NULL},
    {"._omp_fn", OUTLINED, false, "OpenMP region"},
    {"._omp_cpyfn", OUTLINED, false, "OpenMP task copy"},
    {"._loopfn", OUTLINED, false, "parallel loop"},
    {".omp_outlined_debug__", OUTLINED, true, "OpenMP region body"},
    {".omp_outlined", OUTLINED, true, "OpenMP region"},
};

/* The length of `.N` at the start of the text, or 0. */
static size_t number_length(const char *text) {
    size_t digits = *text == '.' ? strspn(text + 1, DIGITS) : 0;
    return digits ? digits + 1 : 0;
}

static const struct suffix *suffix_at(const char *text) {
    for (const struct suffix *suffix = suffixes; suffix < suffixes + LENGTH_OF(suffixes); suffix++) {
        size_t length = strlen(suffix->text);
        if (strncmp(text, suffix->text, length) != 0)
            continue;
        if (number_length(text + length) || (suffix->may_be_bare && (text[length] == '\0' || text[length] == '.')))
            return suffix;
    }
    return NULL;
}

/* Whether the text is nothing but suffixes. Other dots are the name's own, as in Go and Rust. */
static bool is_all_suffixes(const char *text) {
    for (const struct suffix *suffix = suffix_at(text); suffix; suffix = suffix_at(text)) {
        text += strlen(suffix->text);
        text += number_length(text);
    }
    return *text == '\0';
}

static const char *find_suffixes(const char *symbol) {
    const char *dot = strchrnul(symbol + (*symbol == '.'), '.');
    while (!is_all_suffixes(dot))
        dot = strchrnul(dot + 1, '.');
    return dot;
}

/* gfortran's `__module_MOD_name`, where the module may be `parent.submodule`. Fortran's own names are in lower case. */
static char *module_procedure_name(const char *symbol) {
    const char *separator = strstr(symbol, "_MOD_");
    if (strncmp(symbol, "__", 2) != 0 || !separator || separator <= symbol + 2)
        return NULL;
    const char *module = symbol + 2;
    const char *name = separator + strlen("_MOD_");
    const char *dot = memchr(module, '.', (size_t)(separator - module));
    if (dot)
        return must_asprintf("%.*s::%.*s::%s", (int)(dot - module), module, (int)(separator - dot - 1), dot + 1, name);
    return must_asprintf("%.*s::%s", (int)(separator - module), module, name);
}

static char *fortran_name(const char *symbol, struct name_hints hints) {
    if (strcmp(symbol, "MAIN__") == 0)
        return must_strdup(hints.main_program ? hints.main_program : symbol);
    size_t length = strcspn(symbol, ".");
    if (symbol[length] == '.')
        return number_length(symbol + length) ? must_strndup(symbol, length) : must_strdup(symbol);
    if (hints.declared_name && strncmp(symbol, hints.declared_name, strlen(hints.declared_name)) == 0 &&
        symbol[strlen(hints.declared_name) + strspn(symbol + strlen(hints.declared_name), "_")] == '\0')
        return must_strdup(hints.declared_name);
    return must_strndup(symbol, length - (length > 1 && symbol[length - 1] == '_'));
}

static char *plain_name(const char *symbol, struct name_hints hints) {
    char *name = demangle(symbol);
    if (!name)
        name = module_procedure_name(symbol);
    if (!name)
        name = hints.is_fortran ? fortran_name(symbol, hints) : must_strdup(symbol);
    return name;
}

char *source_name(const char *symbol, struct name_hints hints) {
    const char *rest = find_suffixes(symbol);
    CLEANUP_FREE char *stem = must_strndup(symbol, (size_t)(rest - symbol));
    char *name = plain_name(stem, hints);
    for (const struct suffix *suffix = suffix_at(rest); suffix; suffix = suffix_at(rest)) {
        const char *start = rest;
        const char *number = rest + strlen(suffix->text);
        rest = number + number_length(number);
        if (suffix->meaning == RENAMED)
            continue;
        CLEANUP_FREE char *before = name;
        if (suffix->meaning == CLONE)
            name = must_asprintf("%s [clone %.*s]", before, (int)(rest - start - 1), start + 1);
        else
            name = must_asprintf("%s [%s %lu]", before, suffix->note,
                                 rest > number ? strtoul(number + 1, NULL, 10) + 1 : 1);
    }
    return name;
}
