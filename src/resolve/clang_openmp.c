#include "resolve/clang_openmp.h"

#include <string.h>

#include "base/memory.h"
#include "resolve/names.h"

enum { MAX_REGION_NESTING = 16 };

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

/* Whether the four bytes after the first are an x86 operand that names the target, in a lea, call, jmp or mov. */
static bool x86_refers_to(const uint8_t *code, uint64_t address, uint64_t target) {
    enum { CALL = 0xe8, JUMP = 0xe9, MOVE_TO_REGISTER = 0xb8, RIP_RELATIVE = 0x05, MODRM_REGISTER = 0x38 };
    int32_t operand = 0;
    memcpy(&operand, code + 1, sizeof operand);
    if (address + 1 + sizeof operand + (uint64_t)operand == target)
        return *code == CALL || *code == JUMP || (*code & ~MODRM_REGISTER) == RIP_RELATIVE;
    return (uint64_t)operand == target && (*code & ~7) == MOVE_TO_REGISTER;
}

/* The innermost scope whose code calls the body, or hands its address to the OpenMP library. */
static uint32_t find_referrer(const struct unit *unit, const struct elf_file *file, uint32_t body) {
    Dwarf_Addr entry = 0;
    dwarf_entrypc(&unit->scopes.items[body].die, &entry);
    const struct interval_step *steps = unit->scopes_by_address.steps.items;
    for (size_t i = 0; i + 1 < unit->scopes_by_address.steps.count; i++) {
        if (steps[i].value == NO_SCOPE || steps[i].value == body)
            continue;
        struct span code = span_first(elf_file_bytes_at(file, steps[i].start), steps[i + 1].start - steps[i].start);
        for (size_t at = 0; at + sizeof(int32_t) < code.size; at++)
            if (x86_refers_to(code.bytes + at, steps[i].start + at, entry))
                return steps[i].value;
    }
    return NO_SCOPE;
}

/* Of a scope and those that it was inlined into, the last to be declared before the directive; else the outermost. */
static uint32_t scope_with_directive(const struct unit *unit, uint32_t innermost, struct source_place directive) {
    uint32_t best = NO_SCOPE;
    uint32_t best_line = 0;
    uint32_t outermost = innermost;
    for (uint32_t scope = innermost; scope != NO_SCOPE; scope = unit->scopes.items[scope].caller) {
        struct source_place place = unit_declaration_place(unit, scope);
        if (!scope_kind(unit, scope) && place.line > best_line && place.line <= directive.line && place.file &&
            directive.file && strcmp(place.file, directive.file) == 0) {
            best = scope;
            best_line = place.line;
        }
        outermost = scope;
    }
    return best != NO_SCOPE ? best : outermost;
}

/* The function in the source that has the directive, which may be inside other regions; or NO_SCOPE. */
static uint32_t find_parent(const struct unit *unit, const struct elf_file *file, uint32_t body) {
    for (unsigned depth = 0; depth < MAX_REGION_NESTING; depth++) {
        uint32_t referrer = find_referrer(unit, file, body);
        if (referrer == NO_SCOPE)
            break;
        body = scope_with_directive(unit, referrer, unit_declaration_place(unit, body));
        if (!scope_kind(unit, body))
            return unit_scope_symbol(unit, body) ? body : NO_SCOPE;
    }
    return NO_SCOPE;
}

/* Its place among its parent's outlined functions of the same kind, in the order of the source. */
static unsigned number_within(const struct unit *unit, const struct elf_file *file, uint32_t body, uint32_t parent) {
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
        uint32_t other_parent = find_parent(unit, file, other);
        number += other_parent != NO_SCOPE &&
                  strcmp(unit_scope_symbol(unit, other_parent), unit_scope_symbol(unit, parent)) == 0;
    }
    return number;
}

char *clang_outlined_name(const struct unit *unit, const struct elf_file *file, uint32_t body) {
    const struct outlined_kind *kind = scope_kind(unit, body);
    uint32_t parent = kind && !elf_file_was_overwritten(file) ? find_parent(unit, file, body) : NO_SCOPE;
    if (parent == NO_SCOPE)
        return NULL;
    CLEANUP_FREE char *name = source_name(unit_scope_symbol(unit, parent), (struct name_hints){0});
    return must_asprintf("%s [OpenMP %s %u]", name, kind->note, number_within(unit, file, body, parent));
}
