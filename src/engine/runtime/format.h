/* Text for messages and paths, without a C library. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* Like snprintf, with only %s, %d, %lx and %02x. Returns the length that was written. */
size_t format_text(char *buffer, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));
size_t format_list(char *buffer, size_t size, const char *format, va_list arguments);

/* Reads a decimal integer and moves past it. */
int parse_integer(const char **text);

/* As many of the bytes as fit, in hex, each after a space. */
void format_bytes(char *text, size_t size, const unsigned char *bytes, size_t count);
