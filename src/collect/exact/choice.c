#include "collect/exact/choice.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"
#include "base/spelling.h"
#include "profile/builder.h"
#include "resolve/names.h"

struct chosen_pattern {
    const char *text;
    enum function_role role;
    bool has_matched;
};

void choice_init(struct choice *choice, const struct function_rule *rules, size_t count, bool keeps_plt) {
    *choice = (struct choice){.keeps_plt = keeps_plt};
    for (size_t i = 0; i < count; i++) {
        array_push(&choice->patterns, (struct chosen_pattern){rules[i].pattern, .role = rules[i].role});
        choice->roles |= rules[i].role;
    }
}

void choice_deinit(struct choice *choice) {
    array_for_each (chosen, &choice->by_object)
        free(*chosen);
    array_deinit(&choice->by_object);
    array_deinit(&choice->patterns);
}

/* Where the group opens that `close` ends, or the start of the name. */
static char *opening_of(char *name, char *close, char open) {
    char *at = close;
    for (int depth = 0; at > name && (depth += (*at == *close) - (*at == open)); at--)
        ;
    return at;
}

/* Cuts off the last of a name's note, parameter list and template arguments. Returns false if it has none. */
static bool shorten(char *name) {
    char *last = name + strlen(name) - (*name != '\0'), *parenthesis = strrchr(name, ')'), *cut = name;
    if (*last == ']')
        cut = opening_of(name, last, '[');
    else if (*last == '>')
        cut = opening_of(name, last, '<');
    else if (parenthesis && !strpbrk(parenthesis, ":."))
        cut = opening_of(name, parenthesis, '(');
    if (cut == name)
        return false;
    cut[cut[-1] == ' ' ? -1 : 0] = '\0';
    return true;
}

static uint8_t match_name(struct choice *choice, const char *name) {
    uint8_t roles = 0;
    array_for_each (pattern, &choice->patterns)
        if (strcmp(pattern->text, name) == 0 || fnmatch(pattern->text, name, 0) == 0) {
            pattern->has_matched = true;
            roles |= (uint8_t)pattern->role;
        }
    return roles;
}

static uint8_t match_symbol(struct choice *choice, const char *symbol, const char *main_program) {
    uint8_t roles = match_name(choice, symbol);
    /* Only debug info could tell Fortran from C, so both readings are tried. */
    for (int is_fortran = 0; is_fortran <= (symbol[0] != '_'); is_fortran++) {
        CLEANUP_FREE char *name = source_name(
            symbol, (struct name_hints){.is_fortran = is_fortran, .main_program = is_fortran ? main_program : NULL});
        do
            roles |= match_name(choice, name);
        while (shorten(name));
    }
    return roles;
}

static const char *choosable_symbol(const struct function_map *map, uint32_t function) {
    const struct code_function *code = &map->functions.items[function];
    return code->symbol && !code->is_plt ? function_map_symbol(map, function) : NULL;
}

char *choice_name(struct catalog *catalog, uint32_t object, uint32_t function) {
    const struct binary *binary = catalog_binary(catalog, object);
    const struct function_map *map = binary ? binary_functions(binary) : NULL;
    const char *symbol = map && function < map->functions.count ? choosable_symbol(map, function) : NULL;
    return symbol ? source_name(symbol, (struct name_hints){0}) : NULL;
}

const uint8_t *choice_in_object(struct choice *choice, uint32_t object, struct binary *binary) {
    if (!choice->patterns.count)
        return NULL;
    if (object >= choice->by_object.count)
        array_resize(&choice->by_object, (size_t)object + 1);
    uint8_t **chosen = &choice->by_object.items[object];
    if (!*chosen) {
        const struct function_map *map = binary_functions(binary);
        const char *main_program = binary_main_program(binary);
        *chosen = must_calloc(map->functions.count, sizeof **chosen);
        for (uint32_t function = 0; function < map->functions.count; function++) {
            const char *symbol = choosable_symbol(map, function);
            (*chosen)[function] = symbol ? match_symbol(choice, symbol, main_program) : 0;
        }
    }
    return *chosen;
}

/* A slip of the keyboard, the wrong case, or a missing namespace or module. */
static bool is_near(const char *name, const char *pattern) {
    const char *colon = strrchr(name, ':');
    int edits = strlen(pattern) > 5 ? 2 : 1;
    return is_within_edits(name, pattern, edits) || (colon && is_within_edits(colon + 1, pattern, edits));
}

/* Quoted and joined, or NULL. */
static char *near_names(const struct choice *choice, struct catalog *catalog, const char *pattern) {
    enum { MOST_SUGGESTIONS = 5 };
    char *names = NULL;
    for (uint32_t object = 0, found = 0; object < choice->by_object.count; object++) {
        if (!choice->by_object.items[object])
            continue;
        const struct function_map *map = binary_functions(catalog_binary(catalog, object));
        for (uint32_t function = 0; function < map->functions.count && found < MOST_SUGGESTIONS; function++) {
            const char *symbol = choosable_symbol(map, function);
            if (!symbol)
                continue;
            CLEANUP_FREE char *name = source_name(symbol, (struct name_hints){0});
            while (shorten(name))
                ;
            CLEANUP_FREE char *quoted = is_near(name, pattern) ? must_asprintf("'%s'", name) : NULL;
            if (!quoted || (names && strstr(names, quoted)))
                continue;
            CLEANUP_FREE char *before = names;
            names = must_asprintf("%s%s%s", before ?: "", found++ ? " or " : "", quoted);
        }
    }
    return names;
}

bool choice_warn(const struct choice *choice, struct catalog *catalog, struct profile *profile) {
    bool has_matched = !(choice->roles & ROLE_ONLY);
    array_for_each (pattern, &choice->patterns) {
        has_matched |= pattern->has_matched && pattern->role == ROLE_ONLY;
        if (pattern->has_matched)
            continue;
        CLEANUP_FREE char *names = near_names(choice, catalog, pattern->text);
        CLEANUP_FREE char *question = names ? must_asprintf("; did you mean %s?", names) : NULL;
        profile_warn(profile,
                     "%s'%s' matches no function's symbol (an inlined or stripped function has none: mark it "
                     "noinline, or use tacho.h)%s",
                     pattern->role == ROLE_ONLY ? "--only " : "", pattern->text, question ?: "");
    }
    return has_matched;
}
