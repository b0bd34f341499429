#include "analyse/labels.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* Ways to tell functions of one name apart, from the most readable to the one that cannot fail. */
enum detail { DETAIL_CONTEXT, DETAIL_SOURCE, DETAIL_OBJECT, DETAIL_ADDRESS, DETAIL_ID };

const char *function_name(const struct profile *profile, function_id id) {
    const struct function *function = &profile->functions.items[id];
    string_id name = function->name ?: function->symbol;
    return name ? profile_text(profile, name) : "(unknown)";
}

char *short_place(const struct profile *profile, string_id file, uint32_t line, object_id object, uint64_t address) {
    const char *file_name = basename(profile_text(profile, file));
    const char *object_name = basename(profile_text(profile, profile->objects.items[object].path));
    if (file && line)
        return must_asprintf("%s:%" PRIu32, file_name, line);
    if (address)
        return must_asprintf("%s%s0x%" PRIx64, object_name, *object_name ? "+" : "", address);
    return must_strdup(file ? file_name : object_name);
}

static char *describe(const struct profile *profile, function_id id, enum detail detail) {
    const struct function *function = &profile->functions.items[id];
    switch (detail) {
    case DETAIL_CONTEXT:
        return must_strdup(profile_text(profile, function->context));
    case DETAIL_SOURCE:
        return short_place(profile, function->file, function->line, 0, 0);
    case DETAIL_OBJECT:
        return short_place(profile, 0, 0, function->object, 0);
    case DETAIL_ADDRESS:
        return short_place(profile, 0, 0, function->object, function->address);
    default:
        return must_asprintf("#%" PRIu32, id);
    }
}

/* As "[vdso]" is. */
static bool is_bracketed(const char *text) {
    return *text == '[' && text[strlen(text) - 1] == ']';
}

struct candidate {
    function_id function;
    uint32_t label;
    char *description;
};

struct candidates {
    struct candidate *items;
    size_t count;
};

/* Gives this detail to the candidates that it makes unique, and leaves the others in the list. */
static void settle(struct labels *labels, const struct profile *profile, enum label_scope scope, enum detail detail,
                   struct candidates *candidates) {
    CLEANUP_INTERNER struct interner seen = {0};
    CLEANUP_FREE uint32_t *uses = must_calloc(candidates->count, sizeof *uses);
    array_for_each (candidate, candidates) {
        string_id file = scope == UNIQUE_IN_SOURCE_FILE ? profile->functions.items[candidate->function].file : 0;
        candidate->description = describe(profile, candidate->function, detail);
        CLEANUP_FREE char *label = must_asprintf("%" PRIu32 " %s [%s]", file,
                                                 function_name(profile, candidate->function), candidate->description);
        candidate->label = interner_add(&seen, label, strlen(label));
        uses[candidate->label]++;
    }
    size_t unsettled = 0;
    array_for_each (candidate, candidates) {
        CLEANUP_FREE char *description = candidate->description;
        if (uses[candidate->label] > 1 || (!*description && detail > DETAIL_CONTEXT))
            candidates->items[unsettled++] = *candidate;
        else if (*description)
            labels->qualifiers.items[candidate->function] =
                must_asprintf(is_bracketed(description) ? " %s" : " [%s]", description);
    }
    candidates->count = unsettled;
}

void labels_init(struct labels *labels, const struct profile *profile, const struct flat *flat,
                 enum label_scope scope) {
    *labels = (struct labels){0};
    array_resize(&labels->qualifiers, profile->functions.count);
    struct candidates candidates = {must_calloc(flat->rows.count, sizeof *candidates.items), flat->rows.count};
    for (size_t i = 0; i < flat->rows.count; i++)
        candidates.items[i].function = flat->rows.items[i].function;
    for (enum detail detail = DETAIL_CONTEXT; detail <= DETAIL_ID; detail++)
        settle(labels, profile, scope, detail, &candidates);
    free(candidates.items);
}

void labels_deinit(struct labels *labels) {
    text_list_deinit(&labels->qualifiers);
}
