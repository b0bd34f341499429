/* Names and paths are any bytes. These make them safe for a terminal, JSON or a shell, reading them as UTF-8
 * whatever the locale. The caller frees each result. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/array.h"

/* Bytes that are not UTF-8 become \xNN. */
char *text_valid_utf8(const char *bytes);

/* So do control characters, newlines among them, and marks that reorder text. */
char *text_printable(const char *bytes);

/* The terminal columns that printable text takes. */
size_t text_width(const char *printable);

/* Printable text cut to `width` columns, with "..." in place of its middle. */
char *text_shorten(const char *printable, size_t width);

/* One word, or a NULL-ended list of words, as printable text that a shell reads back as the same words. */
char *shell_quote(const char *word);
char *shell_join(char *const *words);

/* Adds an item to a list that commas separate, which starts as NULL. */
__attribute__((format(printf, 2, 3))) void list_add(char **list, const char *format, ...);

static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

/* It owns its items, which may be NULL. */
typedef ARRAY(char *) text_list;

void text_list_deinit(text_list *list);
