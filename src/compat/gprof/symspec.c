#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "compat/gprof/table.h"

static bool names_function_or_line(const char *text, const struct symbol *symbol) {
    if (isdigit((unsigned char)*text))
        return strtoul(text, NULL, 10) == symbol->line;
    return !*text || strcmp(text, symbol->name) == 0 || strcmp(text, symbol->shown) == 0;
}

static bool names_file(const struct gprof_table *table, const char *text, size_t length, uint32_t file) {
    for (int full = 0; full < 2; full++) {
        const char *name = gprof_file_name(table, file, full);
        if (strlen(name) == length && memcmp(name, text, length) == 0)
            return true;
    }
    return false;
}

bool gprof_matches(const struct gprof_table *table, const char *symspec, const struct symbol *symbol) {
    const char *colon = strrchr(symspec, ':');
    if (strstr(symspec, "::"))
        return strcmp(symspec + (*symspec == ':'), symbol->shown) == 0;
    if (colon)
        return (colon == symspec || names_file(table, symspec, colon - symspec, symbol->file)) &&
               names_function_or_line(colon + 1, symbol);
    if (strchr(symspec, '.'))
        return names_file(table, symspec, strlen(symspec), symbol->file);
    return names_function_or_line(symspec, symbol);
}

static void note_once(struct gprof_table *table, char *note) {
    array_for_each (earlier, &table->notes) {
        if (strcmp(*earlier, note) == 0) {
            free(note);
            return;
        }
    }
    array_push(&table->notes, note);
}

/* Returns whether any symbol matched. */
static bool mark(struct gprof_table *table, const symspecs *list, enum verdict verdict, uint8_t *verdicts) {
    bool any = false;
    array_for_each (symspec, list) {
        bool found = false;
        for (size_t i = 0; i < table->symbols.count; i++) {
            if (!table->symbols.items[i].members.count && gprof_matches(table, *symspec, &table->symbols.items[i])) {
                verdicts[i] = verdict;
                found = true;
            }
        }
        if (!found)
            note_once(table, must_asprintf("'%s' matches no function, file or line, so it is ignored", *symspec));
        any |= found;
    }
    return any;
}

/* A static executable has the code that -pg calls. */
static bool is_profiling_code(const struct symbol *symbol) {
    static const char *const names[] = {"mcount", "_mcount", "__mcount", "__mcount_internal"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (strcmp(symbol->name, names[i]) == 0)
            return true;
    return false;
}

uint8_t *gprof_select(struct gprof_table *table, const struct selection *selection) {
    uint8_t *verdicts = must_malloc(table->symbols.count + 1);
    for (size_t i = 0; i < table->symbols.count; i++)
        verdicts[i] = !table->is_measured && is_profiling_code(&table->symbols.items[i]) ? UNWANTED : NOT_NAMED;
    mark(table, &selection->unwanted, UNWANTED, verdicts);
    if (mark(table, &selection->wanted, WANTED, verdicts))
        for (size_t i = 0; i < table->symbols.count; i++)
            if (verdicts[i] == NOT_NAMED)
                verdicts[i] = LEFT_OUT;
    return verdicts;
}

bool *gprof_select_alone(struct gprof_table *table, const struct selection *selection) {
    CLEANUP_FREE uint8_t *verdicts = gprof_select(table, selection);
    bool *taken = must_calloc(table->symbols.count + 1, sizeof *taken);
    for (size_t i = 0; i < table->symbols.count; i++)
        taken[i] = !table->symbols.items[i].members.count && (verdicts[i] == WANTED || verdicts[i] == NOT_NAMED);
    return taken;
}
