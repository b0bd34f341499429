#include "base/text.h"

#include <locale.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

#include "base/array.h"
#include "base/memory.h"

enum { LAST_ASCII = 0x7f, LAST_CODE_POINT = 0x10ffff, ESCAPE_LENGTH = sizeof "\\xNN" - 1 };

struct character {
    size_t length;
    int width; /* negative if it cannot be printed */
    bool valid;
};

static bool reorders_text(wchar_t code) {
    return (code >= L'\u202a' && code <= L'\u202e') || (code >= L'\u2066' && code <= L'\u2069');
}

static struct character character_at(const char *bytes) {
    unsigned char first = *bytes;
    if (first <= LAST_ASCII)
        return (struct character){1, first >= ' ' && first != LAST_ASCII ? 1 : -1, true};

    static _Thread_local locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    wchar_t code = 0;
    ssize_t length = (ssize_t)mbrtowc(&code, bytes, strnlen(bytes, 4), &(mbstate_t){0});
    int width = reorders_text(code) ? -1 : wcwidth(code);
    uselocale(previous);
    if (length <= 0 || code > LAST_CODE_POINT)
        return (struct character){1, -1, false};
    return (struct character){length, width, true};
}

static bool is_plain_ascii(char byte) {
    return byte >= ' ' && byte < LAST_ASCII;
}

static size_t plain_length(const char *bytes) {
    size_t length = 0;
    while (is_plain_ascii(bytes[length]))
        length++;
    return length;
}

static char *escape(const char *bytes, bool only_invalid, const char *also) {
    if (!*also && !bytes[plain_length(bytes)])
        return must_strdup(bytes);
    char *text = must_malloc(ESCAPE_LENGTH * strlen(bytes) + 1);
    char *end = text;
    while (*bytes) {
        struct character character = character_at(bytes);
        bool keep = only_invalid ? character.valid : character.width >= 0 && !strchr(also, *bytes);
        for (size_t i = 0; i < character.length; i++, bytes++) {
            if (keep)
                *end++ = *bytes;
            else
                end += snprintf(end, ESCAPE_LENGTH + 1, "\\x%02x", (unsigned char)*bytes);
        }
    }
    *end = '\0';
    return text;
}

char *text_valid_utf8(const char *bytes) {
    return escape(bytes, true, "");
}

char *text_printable(const char *bytes) {
    return escape(bytes, false, "");
}

/* Steps over as many characters as fit in *width columns, and takes their columns from it. */
static const char *advance(const char *printable, size_t *width) {
    while (*printable) {
        struct character character = character_at(printable);
        if ((size_t)character.width > *width)
            break;
        *width -= character.width;
        printable += character.length;
    }
    return printable;
}

size_t text_width(const char *printable) {
    size_t plain = plain_length(printable);
    if (!printable[plain])
        return plain;
    size_t bound = 2 * strlen(printable);
    size_t left = bound;
    advance(printable, &left);
    return bound - left;
}

char *text_shorten(const char *printable, size_t width) {
    static const char ellipsis[] = "...";
    size_t whole = text_width(printable);
    if (whole <= width)
        return must_strdup(printable);
    if (width <= strlen(ellipsis))
        return must_strndup(ellipsis, width);

    size_t tail_width = (width - strlen(ellipsis)) / 3;
    size_t head_width = width - strlen(ellipsis) - tail_width;
    size_t before_tail = whole - tail_width;
    const char *head_end = advance(printable, &head_width);
    const char *tail = advance(printable, &before_tail);
    if (before_tail) /* a wide character straddles the cut */
        tail += character_at(tail).length;
    return must_asprintf("%.*s%s%s", (int)(head_end - printable), printable, ellipsis, tail);
}

char *shell_quote(const char *word) {
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";
    if (*word && !word[strspn(word, plain)])
        return must_strdup(word);

    CLEANUP_FREE char *printable = text_printable(word);
    if (strcmp(printable, word) != 0) {
        CLEANUP_FREE char *escaped = escape(word, false, "'\\");
        return must_asprintf("$'%s'", escaped);
    }
    static const char apostrophe[] = "'\\''";
    char *quoted = must_malloc(strlen(apostrophe) * strlen(word) + sizeof "''");
    char *end = stpcpy(quoted, "'");
    for (; *word; word++)
        end = *word == '\'' ? stpcpy(end, apostrophe) : mempcpy(end, word, 1);
    memcpy(end, "'", sizeof "'");
    return quoted;
}

char *shell_join(char *const *words) {
    char *line = NULL;
    size_t length;
    FILE *stream = allocated(open_memstream(&line, &length));
    for (char *const *word = words; *word; word++) {
        CLEANUP_FREE char *quoted = shell_quote(*word);
        (void)fprintf(stream, "%s%s", word == words ? "" : " ", quoted);
    }
    if (fclose(stream) != 0)
        out_of_memory();
    return line;
}

void list_add(char **list, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    CLEANUP_FREE char *item = must_vasprintf(format, arguments);
    va_end(arguments);
    CLEANUP_FREE char *before = *list;
    *list = must_asprintf("%s%s%s", before ?: "", before ? ", " : "", item);
}

void text_list_deinit(text_list *list) {
    array_for_each (text, list)
        free(*text);
    array_deinit(list);
}
