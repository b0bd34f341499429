#include "resolve/clang_openmp.h"

#include <string.h>

#include "base/memory.h"
#include "resolve/names.h"

/* The first that matches counts. */
static const struct outlined_kind {
    const char *prefix;
    const char *note;
} kinds[] = {
    {".omp_outlined._debug__", "region body"}, {".omp_outlined.", "region"}, {".omp_task_entry.", "task"},
    {".omp.reduction.", "reduction"},          {".omp", "helper"},
};

static const struct outlined_kind *kind_of(const char *symbol) {
    for (size_t i = 0; symbol && i < LENGTH_OF(kinds); i++)
        if (strncmp(symbol, kinds[i].prefix, strlen(kinds[i].prefix)) == 0)
            return &kinds[i];
    return NULL;
}

bool is_clang_outlined(const char *symbol) {
    return kind_of(symbol) != NULL;
}

static const struct outlined_kind *scope_kind(const struct unit *unit, uint32_t scope) {
    return kind_of(unit_scope_symbol(unit, scope));
}

static bool in_same_file(struct source_place left, struct source_place right) {
    return left.file && right.file && strcmp(left.file, right.file) == 0;
}

static uint64_t entry_of(const struct unit *unit, uint32_t scope) {
    Dwarf_Addr entry = 0;
    dwarf_entrypc(&unit->scopes.items[scope].die, &entry);
    return entry;
}

/* The code that starts a region has the directive's line, and so has the outlined function. Each instance of a
 * template has such code, and Clang writes the outlined functions after the one that they came from. */
static uint32_t find_starter(struct unit *unit, uint32_t body) {
    struct source_place directive = unit_declaration_place(unit, body);
    uint64_t entry = entry_of(unit, body);
    uint32_t starter = NO_SCOPE;
    for (size_t row = 0; row < unit->row_count; row++) {
        struct source_place place = unit_row_place(unit, row);
        if (place.line != directive.line || !in_same_file(place, directive))
            continue;
        uint64_t address = unit_row_address(unit, row);
        if (address >= entry && starter != NO_SCOPE)
            break;
        uint32_t scope = unit_scope_at(unit, address);
        if (scope != NO_SCOPE && !scope_kind(unit, scope))
            starter = scope;
    }
    return starter;
}

/* For a directive inside another region: the last function that is declared before it. */
static uint32_t find_declared_before(const struct unit *unit, uint32_t body) {
    struct source_place directive = unit_declaration_place(unit, body);
    uint32_t best = NO_SCOPE;
    uint32_t best_line = 0;
    for (uint32_t scope = 0; scope < unit->scopes.count; scope++) {
        struct source_place place = unit_declaration_place(unit, scope);
        if (place.line > directive.line || place.line < best_line || (place.line == best_line && scope > body) ||
            !in_same_file(place, directive) || scope_kind(unit, scope))
            continue;
        const char *name = unit_scope_name(unit, scope);
        bool is_lambda = name && strcmp(name, "operator()") == 0 && best != NO_SCOPE;
        if (name && !is_lambda) {
            best = scope;
            best_line = place.line;
        }
    }
    return best;
}

static uint32_t find_parent(struct unit *unit, uint32_t body) {
    uint32_t starter = find_starter(unit, body);
    return starter != NO_SCOPE ? starter : find_declared_before(unit, body);
}

/* Its place among its parent's outlined functions of the same kind, in the order of the source. */
static unsigned number_within(struct unit *unit, uint32_t body, uint32_t parent) {
    const char *parent_symbol = unit_scope_symbol(unit, parent);
    uint32_t first_line = unit_declaration_place(unit, parent).line;
    uint32_t line = unit_declaration_place(unit, body).line;
    const struct outlined_kind *kind = scope_kind(unit, body);
    unsigned number = 1;
    for (uint32_t other = 0; other < unit->scopes.count; other++) {
        if (unit->scopes.items[other].caller != NO_SCOPE || scope_kind(unit, other) != kind)
            continue;
        uint32_t other_line = unit_declaration_place(unit, other).line;
        if (other_line < first_line || other_line > line || (other_line == line && other >= body))
            continue;
        uint32_t other_parent = find_parent(unit, other);
        const char *symbol = other_parent != NO_SCOPE ? unit_scope_symbol(unit, other_parent) : NULL;
        number += symbol && strcmp(symbol, parent_symbol) == 0;
    }
    return number;
}

char *clang_outlined_name(struct unit *unit, uint32_t body) {
    const struct outlined_kind *kind = scope_kind(unit, body);
    uint32_t parent = kind ? find_parent(unit, body) : NO_SCOPE;
    if (parent == NO_SCOPE || !unit_scope_symbol(unit, parent))
        return NULL;
    CLEANUP_FREE char *name = source_name(unit_scope_symbol(unit, parent), (struct name_hints){0});
    return xasprintf("%s [OpenMP %s %u]", name, kind->note, number_within(unit, body, parent));
}
