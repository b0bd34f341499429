#include "present/shorten.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/text.h"

#define ELLIPSIS "..."

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

/* The length of "operator<<" or the like at this place, whose signs are no brackets; else of "->"; else 0. */
static size_t operator_length(const char *name, const char *place) {
    static const char *const signs[] = {"()", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"};
    size_t word = strlen("operator");
    if (strncmp(place, "operator", word) != 0 || (place > name && is_word_character(place[-1])))
        return strncmp(place, "->", 2) == 0 ? 2 : 0;
    for (size_t i = 0; i < LENGTH_OF(signs); i++)
        if (strncmp(place + word, signs[i], strlen(signs[i])) == 0)
            return word + strlen(signs[i]) + (place[word + strlen(signs[i])] == ' ');
    return 0;
}

/* What follows the bracket that closes the one at `open`, or NULL. */
static const char *after_group(const char *open) {
    size_t depth = 0;
    for (const char *place = open; *place;) {
        size_t skipped = operator_length(open, place);
        if (!skipped && strchr("<(", *place))
            depth++;
        if (!skipped && strchr(">)", *place) && --depth == 0)
            return place + 1;
        place += skipped ?: 1;
    }
    return NULL;
}

/* How many levels of brackets keep their contents, under a template's and under a parameter list's. */
struct detail {
    size_t templates;
    size_t parameters;
};

/* A bracket that follows no name is part of one: "(anonymous namespace)", Go's "(*T)", Rust's "<T as Trait>". */
static char *collapse(const char *name, struct detail detail) {
    char *text = must_malloc(strlen(name) + 1);
    char *end = text;
    size_t depth = 0;
    size_t levels = 0;
    bool follows_name = false;
    for (const char *place = name; *place;) {
        size_t sign = operator_length(name, place);
        if (!sign && strchr("<(", *place)) {
            if (!depth)
                levels = *place == '<' ? detail.templates : detail.parameters;
            const char *after = follows_name && depth >= levels ? after_group(place) : place;
            if (!after) {
                memcpy(end, place, strlen(place) + 1);
                return text;
            }
            if ((size_t)(after - place) > strlen("<" ELLIPSIS ">")) {
                end = stpcpy(end, *place == '<' ? "<" ELLIPSIS ">" : "(" ELLIPSIS ")");
                place = after;
                continue;
            }
            depth++;
        }
        if (!sign && depth && strchr(">)", *place))
            depth--;
        follows_name = sign || is_word_character(*place) || strchr(">)]=+*", *place);
        end = mempcpy(end, place, sign ?: 1);
        place += sign ?: 1;
    }
    *end = '\0';
    return text;
}

/* The next `mark` outside all brackets and before the parameters or an operator's name, or NULL. */
static char *find_outside(char *name, const char *mark) {
    size_t depth = 0;
    for (char *place = name; *place && strncmp(place, "operator", strlen("operator")) != 0; place++) {
        if (!depth && strncmp(place, mark, strlen(mark)) == 0)
            return place;
        if (!depth && *place == '(' && place > name && *mark == ' ' && place[-1] != ':')
            return NULL;
        depth += strchr("<([{", *place) != NULL;
        depth -= depth && strchr(">)]}", *place);
    }
    return NULL;
}

/* Only a template's name has a return type. The name's own class stays. */
static char *drop_outer_scopes(char *name, size_t width) {
    char *start = name + strspn(name, " <>"); /* a caller's or callee's mark */
    start = start > name && start[-1] == ' ' ? start : name;
    char *rest = start;
    for (char *space; strstr(rest, ">(") && (space = find_outside(rest, " "));)
        rest = space + 1;
    size_t excess = text_width(name) - (size_t)(rest - start);
    const char *cut = rest;
    for (char *scope; (scope = find_outside(rest, "::")) && find_outside(scope + 2, "::");) {
        if (excess + (rest > cut ? strlen(ELLIPSIS) : 0) <= width + (size_t)(rest - cut))
            break;
        rest = scope + 2;
    }
    return must_asprintf("%.*s%s%s", (int)(start - name), name, rest > cut ? ELLIPSIS : "", rest);
}

static void remove_all(char *text, const char *part) {
    char *end = text;
    while (*text) {
        if (strncmp(text, part, strlen(part)) == 0)
            text += strlen(part);
        else
            *end++ = *text++;
    }
    *end = '\0';
}

char *shorten_name(const char *printable, size_t width) {
    static const struct detail details[] = {{2, 3}, {1, 2}, {0, 2}, {0, 1}, {0, 0}};
    CLEANUP_FREE char *name = must_strdup(printable);
    for (size_t i = 0; i < LENGTH_OF(details) && text_width(name) > width; i++) {
        free(name);
        name = collapse(printable, details[i]);
    }
    if (text_width(name) <= width)
        return TAKE(name);
    CLEANUP_FREE char *inner = drop_outer_scopes(name, width);
    if (text_width(inner) > width) {
        remove_all(inner, "<" ELLIPSIS ">");
        remove_all(inner, "(" ELLIPSIS ") const");
        remove_all(inner, "(" ELLIPSIS ")");
    }
    return text_shorten(inner, width);
}
