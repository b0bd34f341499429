/* The callgrind format's names: "(7) main" gives one a number, and "(7)" uses it. */
#include <inttypes.h>

#include "base/memory.h"
#include "formats/import/callgrind.h"
#include "formats/import/scan.h"

#define NO_FUNCTION ((struct function_key){NOT_GIVEN, NOT_GIVEN, NOT_GIVEN})

void callgrind_names_init(struct callgrind_names *names) {
    *names = (struct callgrind_names){.callee = NO_FUNCTION, .jump_target = NO_FUNCTION, .function = NOT_GIVEN};
}

void callgrind_names_deinit(struct callgrind_names *names) {
    for (size_t kind = 0; kind < NAME_KINDS; kind++)
        map_deinit(&names->by_number[kind]);
    interner_deinit(&names->keys);
    array_deinit(&names->functions);
}

static struct error *parse_name(struct callgrind_names *names, struct import *import, enum name_kind kind,
                                const char *text, string_id *name) {
    text = skip_blanks(text);
    const char *after = text;
    uint64_t number = 0;
    bool numbered = scan_text(&after, "(") && scan_number(&after, &number) && scan_text(&after, ")");
    if (numbered && !*after) {
        *name = map_get(&names->by_number[kind], number);
        if (*name != MAP_MISSING)
            return NULL;
        /* Early versions of callgrind leave some numbers undefined. The number then serves as the name. */
        if (!names->has_undefined_numbers)
            profile_warn(import->profile, "line %" PRIu64 " of %s uses (%" PRIu64 ") with no name defined for it",
                         import->source.line_number, import->name, number);
        names->has_undefined_numbers = true;
    } else if (numbered)
        text = skip_blanks(after);
    bool unknown = kind != FUNCTION_NAMES && strcmp(text, "???") == 0;
    TRY(import_string(import, text, unknown ? 0 : strlen(text), name));
    if (numbered)
        map_set(&names->by_number[kind], number, *name);
    return NULL;
}

struct error *callgrind_take_name(struct callgrind_names *names, struct import *import, const char *key,
                                  const char *value) {
    if (strcmp(key, "fi") == 0 || strcmp(key, "fe") == 0)
        return parse_name(names, import, FILE_NAMES, value, &names->line_file);
    if (strcmp(key, "cfn") == 0)
        return parse_name(names, import, FUNCTION_NAMES, value, &names->callee.name);
    if (strcmp(key, "cfi") == 0 || strcmp(key, "cfl") == 0) {
        names->has_callee_files = true;
        return parse_name(names, import, FILE_NAMES, value, &names->callee.file);
    }
    if (strcmp(key, "fn") == 0) {
        /* Python's lsprof has fi= where others have fl=. */
        if (!names->has_function_files)
            names->current.file = names->line_file;
        names->line_file = names->current.file;
        names->function = NOT_GIVEN;
        names->callee = names->jump_target = NO_FUNCTION;
        return parse_name(names, import, FUNCTION_NAMES, value, &names->current.name);
    }
    if (strcmp(key, "fl") == 0) {
        names->has_function_files = true;
        TRY(parse_name(names, import, FILE_NAMES, value, &names->current.file));
        names->line_file = names->current.file;
        return NULL;
    }
    if (strcmp(key, "ob") == 0) {
        if (import->statement)
            import->statement->names_objects = true;
        return parse_name(names, import, OBJECT_NAMES, value, &names->current.object);
    }
    if (strcmp(key, "cob") == 0)
        return parse_name(names, import, OBJECT_NAMES, value, &names->callee.object);
    if (strcmp(key, "jfi") == 0)
        return parse_name(names, import, FILE_NAMES, value, &names->jump_target.file);
    if (strcmp(key, "jfn") == 0)
        return parse_name(names, import, FUNCTION_NAMES, value, &names->jump_target.name);
    /* Callgrind's options for debugging itself write these. */
    string_id unused;
    if (strcmp(key, "frfn") == 0)
        return parse_name(names, import, FUNCTION_NAMES, value, &unused);
    if (strcmp(key, "rec") == 0 || strcmp(key, "bb") == 0 || strcmp(key, "ln") == 0)
        return NULL;
    return bad_word(key, "is not a key of the callgrind format");
}

/* Callgrind writes f'2 for a recursion level and f'g'h for callers. Rust's lifetimes (&'a, <'a, 'b>) and Python's
 * quoted names have apostrophes too, but after a blank or a sign. */
static const char *find_context(const char *name, enum creator creator) {
    for (const char *mark = strchr(name, '\''); mark; mark = strchr(mark + 1, '\'')) {
        if (mark == name || !mark[1])
            continue;
        const char *after = mark + 1;
        uint64_t level;
        if (scan_digits(&after, 10, &level) && !*after)
            return mark;
        if (creator == CREATOR_CALLGRIND && !strchr(" <&(:", mark[-1]) && mark[1] != '>')
            return mark;
    }
    return strchr(name, '\0');
}

function_id callgrind_function(struct callgrind_names *names, struct profile *profile, enum creator creator,
                               struct function_key key) {
    uint32_t index = interner_add(&names->keys, &key, sizeof key);
    if (index == names->functions.count) {
        /* With no address or line, which a file gives only for callees, a function is the same in every file. */
        const char *name = profile_text(profile, key.name);
        const char *context = find_context(name, creator);
        struct function function = {.file = key.file, .context = profile_string(profile, context)};
        function.name = *context ? interner_add(&profile->strings, name, context - name) : key.name;
        function.object = profile_intern_object(profile, (struct object){.path = key.object});
        array_push(&names->functions, profile_intern_function(profile, function));
    }
    return names->functions.items[index];
}

void callgrind_match_callees(const struct callgrind_names *names, struct profile *profile) {
    if (names->has_callee_files)
        return;
    CLEANUP_FREE bool *has_costs = must_calloc(profile->functions.count, sizeof *has_costs);
    array_for_each (self, &profile->selves)
        has_costs[profile->locations.items[self->location].function] = true;
    array_for_each (call, &profile->calls)
        has_costs[profile->locations.items[call->site].function] = true;
    CLEANUP_MAP struct map by_name = {0}; /* 0 where there are several */
    for (function_id id = 1; id < profile->functions.count; id++) {
        uint64_t key = map_pair_key(profile->functions.items[id].name, profile->functions.items[id].context);
        if (has_costs[id] && map_get_or_set(&by_name, key, id) != id)
            map_set(&by_name, key, 0);
    }
    array_for_each (call, &profile->calls) {
        struct location *target = &profile->locations.items[call->target];
        const struct function *named = &profile->functions.items[target->function];
        function_id match = map_get(&by_name, map_pair_key(named->name, named->context));
        if (!has_costs[target->function] && match && match != MAP_MISSING) {
            target->function = match;
            target->file = profile->functions.items[match].file;
        }
    }
}
