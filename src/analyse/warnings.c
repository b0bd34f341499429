#include "analyse/warnings.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "profile/builder.h"
#include "profile/schema.h"

enum { MOST_FILES_NAMED = 8 };

struct kind {
    size_t total, seen;
};

static uint32_t kind_of(struct interner *kinds, const char *text) {
    CLEANUP_FREE char *words = must_strdup(text);
    size_t length = 0;
    for (; *text; text++)
        if (!isdigit((unsigned char)*text))
            words[length++] = *text;
    return interner_add(kinds, words, length);
}

void fold_warnings(struct profile *profile) {
    size_t count = profile->warnings.count;
    CLEANUP(interner_deinit) struct interner names = {0};
    CLEANUP_FREE struct kind *kinds = must_calloc(count + 1, sizeof *kinds);
    CLEANUP_FREE const char **texts = must_calloc(count + 1, sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        texts[i] = profile_text(profile, profile->warnings.items[i].text);
        kinds[kind_of(&names, texts[i])].total++;
    }
    profile_clear_table(profile, TABLE_WARNINGS);
    for (size_t i = 0; i < count; i++) {
        struct kind *kind = &kinds[kind_of(&names, texts[i])];
        size_t most = strstr(texts[i], ".rank") || strstr(texts[i], ".tacho") ? MOST_FILES_NAMED : 1;
        if (++kind->seen == most && kind->total > most)
            profile_warn(profile, "%s (and %zu more like it)", texts[i], kind->total - most);
        else if (kind->seen <= most)
            profile_warn(profile, "%s", texts[i]);
    }
}
