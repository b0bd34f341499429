#include "analyse/pairing.h"

#include <string.h>

#include "analyse/labels.h"
#include "base/memory.h"
#include "base/text.h"

#define DIGITS "0123456789"

/* The length of a suffix of a clone, or of a renamed function, at the start of the text. */
static size_t suffix_length(const char *text) {
    static const char *const words[] = {".part",      ".isra",     ".constprop", ".cold",   ".specialized",
                                        ".simdclone", ".lto_priv", ".llvm",      ".__uniq", ".localalias"};
    enum { RUST_HASH_DIGITS = 16 };
    if (strncmp(text, " [clone ", strlen(" [clone ")) == 0 && strchr(text, ']'))
        return strstr(text, "_omp_fn") == text + strlen(" [clone .") ? 0 : strchr(text, ']') + 1 - text;
    if (strncmp(text, "::h", 3) == 0 && strspn(text + 3, DIGITS "abcdef") == RUST_HASH_DIGITS &&
        !text[3 + RUST_HASH_DIGITS])
        return strlen(text);
    for (size_t i = 0; *text == '.' && i < LENGTH_OF(words); i++) {
        size_t length = strlen(words[i]);
        if (strnlen(text, length) < length || memcmp(text, words[i], length) != 0)
            continue;
        size_t digits = text[length] == '.' ? strspn(text + length + 1, DIGITS) : 0;
        /* "main.part" is a Go function. */
        if (!digits && strcmp(words[i], ".cold") != 0 && strcmp(words[i], ".localalias") != 0)
            continue;
        length += digits ? digits + 1 : 0;
        if (!text[length] || text[length] == '.')
            return length;
    }
    return 0;
}

char *name_stem(const char *name) {
    char *stem = must_strdup(name);
    char *end = stem;
    for (const char *at = name; *at;) {
        size_t skipped = at == name ? 0 : suffix_length(at);
        if (!skipped)
            *end++ = *at;
        at += skipped ?: 1;
    }
    *end = '\0';
    return stem;
}

char *object_stem(const struct profile *profile, object_id object) {
    const char *name = basename(profile_text(profile, profile->objects.items[object].path));
    const char *suffix = strstr(name, ".so.") ?: strstr(name, ".so");
    if (!suffix || (suffix[3] && suffix[3] != '.'))
        return must_strdup(name);
    /* "libc-2.31.so" */
    const char *version = memrchr(name, '-', suffix - name);
    if (version && version + 1 + strspn(version + 1, DIGITS ".") > suffix)
        suffix = version;
    return must_strndup(name, suffix - name);
}

struct group {
    enum side side;
    char *stem, *symbol, *object;
    const char *file, *context;
    uint32_t joined; /* the group that it is counted in: itself or an earlier one */
    bool settled;
};

struct groups {
    ARRAY(struct group) list;
};

/* By object: whether the other profile has only other builds of it. The caller frees the result. */
static bool *find_rebuilt(const struct profile *profile, const struct profile *other) {
    CLEANUP_INTERNER struct interner build_ids = {0};
    for (object_id id = 1; id < other->objects.count; id++) {
        const char *build_id = profile_text(other, other->objects.items[id].build_id);
        if (*build_id)
            interner_add(&build_ids, build_id, strlen(build_id));
    }
    size_t known = build_ids.entries.count;
    bool *rebuilt = must_calloc(profile->objects.count, sizeof *rebuilt);
    for (object_id id = 1; id < profile->objects.count && known; id++) {
        const char *build_id = profile_text(profile, profile->objects.items[id].build_id);
        rebuilt[id] = *build_id && interner_add(&build_ids, build_id, strlen(build_id)) >= known;
    }
    return rebuilt;
}

/* A function with no symbol is named for its address, which means nothing in another build. */
static struct group describe(const struct profile *profile, function_id id, const bool *rebuilt) {
    const struct function *function = &profile->functions.items[id];
    const char *name = function_name(profile, id);
    struct group group = {.object = object_stem(profile, function->object),
                          .symbol = name_stem(profile_text(profile, function->symbol)),
                          .context = profile_text(profile, function->context)};
    bool nameless = !function->symbol && rebuilt[function->object] && strstr(name, "+0x");
    group.stem = nameless ? must_asprintf("%s [no symbol]", group.object) : name_stem(name);
    group.file = nameless ? "" : profile_text(profile, function->file);
    return group;
}

static void group_deinit(struct group *group) {
    free(group->stem);
    free(group->symbol);
    free(group->object);
}

static void add_groups(struct groups *groups, enum side side, const struct profile *const profiles[SIDES],
                       const struct flat *flat, uint32_t *group_of) {
    CLEANUP_FREE bool *rebuilt = find_rebuilt(profiles[side], profiles[!side]);
    CLEANUP_INTERNER struct interner keys = {0};
    size_t first = groups->list.count;
    array_for_each (row, &flat->rows) {
        struct group group = describe(profiles[side], row->function, rebuilt);
        CLEANUP_FREE char *key = must_asprintf("%s\n%s\n%s\n%s", group.stem, group.context, group.object, group.file);
        group.side = side;
        group.joined = group_of[row->function] = first + interner_add(&keys, key, strlen(key));
        if (group.joined == groups->list.count)
            array_push(&groups->list, group);
        else
            group_deinit(&group);
    }
}

enum name_form { WHOLE_NAME, SYMBOL, WITHOUT_PARAMETERS };

struct rule {
    enum name_form name;
    uint32_t path_parts; /* how many of the source path's last parts must agree */
    bool object;
    bool sums; /* it takes several groups of a side too */
};

/* The strictest first. Two checkouts differ in the start of their paths, and two executables may in their names. */
static const struct rule rules[] = {
    {WHOLE_NAME, UINT32_MAX, true, false}, {WHOLE_NAME, 4, true, false},          {WHOLE_NAME, 3, true, false},
    {WHOLE_NAME, 2, true, false},          {WHOLE_NAME, 1, true, true},           {WHOLE_NAME, 4, false, false},
    {WHOLE_NAME, 3, false, false},         {WHOLE_NAME, 2, false, false},         {WHOLE_NAME, 0, true, true},
    {WHOLE_NAME, 1, false, false},         {WHOLE_NAME, 0, false, true},          {SYMBOL, 0, false, false},
    {WITHOUT_PARAMETERS, 0, true, false},  {WITHOUT_PARAMETERS, 0, false, false},
};

static const char *last_parts(const char *path, uint32_t parts) {
    const char *at = strchr(path, '\0');
    while (parts && at > path && (at[-1] != '/' || --parts))
        at--;
    return at;
}

static size_t length_without_parameters(const char *name) {
    const char *close = strrchr(name, ')');
    if (!close || strpbrk(close, ".:<>["))
        return strlen(name);
    size_t depth = 0;
    for (const char *at = close; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth)
            return at - name;
    }
    return strlen(name);
}

static char *key_under(const struct rule *rule, const struct group *group) {
    const char *name = rule->name == SYMBOL && *group->symbol ? group->symbol : group->stem;
    size_t length = rule->name == WITHOUT_PARAMETERS ? length_without_parameters(name) : strlen(name);
    return must_asprintf("%.*s\n%s\n%s\n%s", (int)length, name, group->context, rule->object ? group->object : "",
                         last_parts(group->file, rule->path_parts));
}

struct bucket {
    uint32_t first;
    uint32_t members[SIDES];
};

static void apply_rule(struct groups *groups, const struct rule *rule) {
    CLEANUP_INTERNER struct interner keys = {0};
    CLEANUP_FREE struct bucket *buckets = must_calloc(groups->list.count + 1, sizeof *buckets);
    CLEANUP_FREE uint32_t *bucket_of = must_calloc(groups->list.count + 1, sizeof *bucket_of);
    for (uint32_t id = 0; id < groups->list.count; id++) {
        const struct group *group = &groups->list.items[id];
        if (group->settled)
            continue;
        CLEANUP_FREE char *key = key_under(rule, group);
        bucket_of[id] = interner_add(&keys, key, strlen(key));
        struct bucket *bucket = &buckets[bucket_of[id]];
        if (!bucket->members[OLD] && !bucket->members[NEW])
            bucket->first = id;
        bucket->members[group->side]++;
    }
    for (uint32_t id = 0; id < groups->list.count; id++) {
        struct group *group = &groups->list.items[id];
        const struct bucket *bucket = &buckets[bucket_of[id]];
        uint64_t pairs = (uint64_t)bucket->members[OLD] * bucket->members[NEW];
        if (!group->settled && (rule->sums ? pairs > 0 : pairs == 1)) {
            group->joined = bucket->first;
            group->settled = true;
        }
    }
}

void pairing_init(struct pairing *pairing, const struct profile *const profiles[SIDES],
                  const struct flat flats[SIDES]) {
    *pairing = (struct pairing){0};
    struct groups groups = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        array_resize(&pairing->group_of[side], profiles[side]->functions.count);
        add_groups(&groups, side, profiles, &flats[side], pairing->group_of[side].items);
    }
    for (size_t i = 0; i < LENGTH_OF(rules); i++)
        apply_rule(&groups, &rules[i]);
    for (enum side side = OLD; side < SIDES && groups.list.count; side++)
        array_for_each (group, &pairing->group_of[side])
            *group = groups.list.items[*group].joined;
    /* The new side comes last, so its names prevail. */
    array_resize(&pairing->names, groups.list.count);
    array_for_each (group, &groups.list) {
        free(pairing->names.items[group->joined]);
        pairing->names.items[group->joined] = TAKE(group->stem);
        group_deinit(group);
    }
    array_deinit(&groups.list);
}

void pairing_deinit(struct pairing *pairing) {
    for (enum side side = OLD; side < SIDES; side++)
        array_deinit(&pairing->group_of[side]);
    text_list_deinit(&pairing->names);
}
