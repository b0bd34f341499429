/* Guessing what a mistyped word was meant to be. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether so many insertions, deletions and replacements turn one into the other. Case is ignored. */
bool is_within_edits(const char *left, const char *right, int edits);

/* The name that the word is a slip for, or the only one that it begins; or NULL. Hyphens count for nothing. */
const char *nearest_name(const char *word, const char *const *names, size_t count);

/* The length of the typographic dash that the text starts with, as word processors and web pages make them; or 0. */
size_t typographic_dash_length(const char *text);

/* It starts with a typographic dash, and is no file's name. */
bool is_pasted_option(const char *word);

/* For a word that was meant as an option, what to put after the complaint about it: "; did you mean --cache=yes?", or
 * less. The names are without their dashes, and the letters are the short options. The caller frees the result. */
char *option_advice(const char *word, const char *const *names, size_t count, const char *letters);
