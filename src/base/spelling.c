#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"

bool is_within_edits(const char *left, const char *right, int edits) {
    for (; *left && tolower((unsigned char)*left) == tolower((unsigned char)*right); left++)
        right++;
    if (!*left && !*right)
        return true;
    return edits && ((*left && is_within_edits(left + 1, right, edits - 1)) ||
                     (*right && is_within_edits(left, right + 1, edits - 1)) ||
                     (*left && *right && is_within_edits(left + 1, right + 1, edits - 1)));
}

static char *without_hyphens(const char *word) {
    char *bare = must_strdup(word), *end = bare;
    for (; *word; word++)
        if (*word != '-' && *word != '_')
            *end++ = *word;
    *end = '\0';
    return bare;
}

const char *nearest_name(const char *word, const char *const *names, size_t count) {
    CLEANUP_FREE char *bare = without_hyphens(word);
    size_t length = strlen(bare), begun = 0;
    int most_edits = length > 10 ? 3 : length > 4 ? 2 : length > 2;
    for (int edits = 0; edits <= most_edits; edits++) {
        for (size_t i = 0; i < count; i++) {
            CLEANUP_FREE char *name = without_hyphens(names[i]);
            if (is_within_edits(bare, name, edits))
                return names[i];
        }
    }
    const char *longer = NULL;
    for (size_t i = 0; i < count && length > 1; i++)
        if (strncmp(word, names[i], strlen(word)) == 0 && !begun++)
            longer = names[i];
    return begun == 1 ? longer : NULL;
}

size_t typographic_dash_length(const char *text) {
    static const char *const dashes[] = {"\u00ad", "\u2010", "\u2011", "\u2012", "\u2013", "\u2014",
                                         "\u2015", "\u2043", "\u2212", "\ufe58", "\ufe63", "\uff0d"};
    for (size_t i = 0; i < LENGTH_OF(dashes); i++)
        if (strncmp(text, dashes[i], strlen(dashes[i])) == 0)
            return strlen(dashes[i]);
    return 0;
}

bool is_pasted_option(const char *word) {
    return typographic_dash_length(word) && access(word, F_OK) != 0;
}

char *option_advice(const char *word, const char *const *names, size_t count, const char *letters) {
    CLEANUP_FREE char *plain = must_calloc(strlen(word) + 1, 1);
    const char *remark = "";
    for (char *end = plain; *word && *word != '=';) {
        size_t dash = typographic_dash_length(word);
        remark = dash ? ", which has a typographic dash" : remark;
        *end++ = (char)(dash ? '-' : *word);
        word += dash ?: 1;
    }
    const char *value = word, *typed = plain + strspn(plain, "-"), *name = nearest_name(typed, names, count);
    if (name)
        return must_asprintf("%s; did you mean --%s%s?", remark, name, value);
    if (isalnum((unsigned char)*typed) && strchr(letters, *typed) && (*remark || !typed[1]))
        return must_asprintf("%s; did you mean -%s%s?", remark, typed, value);
    return must_strdup(remark);
}
