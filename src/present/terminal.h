/* What a stream can show, and the one way that text from a profile or a user is put on it.
 * Nothing here reports a failed write: the stream's owner checks it once, at the end. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct terminal {
    FILE *stream;
    size_t width; /* 0 if the stream is not a terminal */
    bool colour;
    bool whole_names; /* they go last in a row, and may pass its width */
    bool redirected;  /* it is no terminal, though tables are fitted to `width` */
};

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_WARNING, STYLE_BAR };

struct terminal terminal_of(FILE *stream);

/* Writes text that is already printable. */
void terminal_write(const struct terminal *terminal, enum style style, const char *printable);

/* Writes one line: a fixed prefix in a style, then any text, made printable. */
__attribute__((format(printf, 4, 5))) void terminal_line(const struct terminal *terminal, enum style style,
                                                         const char *prefix, const char *format, ...);
