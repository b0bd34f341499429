#include "engine/runtime/format.h"

#include <stdbool.h>
#include <stdint.h>

enum { DIGITS_SIZE = 24 };

static char *spell(char digits[DIGITS_SIZE], uint64_t value, unsigned base, int least) {
    char *at = digits + DIGITS_SIZE - 1;
    *at = '\0';
    for (; value || least > 0; value /= base, least--)
        *--at = "0123456789abcdef"[value % base];
    return at;
}

static char *spell_signed(char digits[DIGITS_SIZE], int64_t value) {
    char *at = spell(digits, (uint64_t)(value < 0 ? -value : value), 10, 1);
    if (value < 0)
        *--at = '-';
    return at;
}

size_t format_list(char *buffer, size_t size, const char *format, va_list arguments) {
    size_t length = 0;
    while (*format) {
        char digits[DIGITS_SIZE] = {*format};
        const char *piece = digits;
        if (*format++ == '%') {
            switch (*format++) {
            case 's':
                piece = va_arg(arguments, const char *);
                break;
            case 'd':
                piece = spell_signed(digits, va_arg(arguments, int));
                break;
            case 'l':
                piece = spell(digits, va_arg(arguments, unsigned long), 16, 1);
                format += sizeof "x" - 1;
                break;
            default:
                piece = spell(digits, va_arg(arguments, unsigned), 16, 2);
                format += sizeof "2x" - 1;
            }
        }
        while (*piece && length + 1 < size)
            buffer[length++] = *piece++;
    }
    buffer[length] = '\0';
    return length;
}

size_t format_text(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = format_list(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

int parse_integer(const char **text) {
    bool negative = **text == '-';
    unsigned value = 0;
    for (*text += negative; **text >= '0' && **text <= '9'; ++*text)
        value = value * 10 + (unsigned)(**text - '0');
    return (int)(negative ? -value : value);
}

void format_bytes(char *text, size_t size, const unsigned char *bytes, size_t count) {
    *text = '\0';
    for (size_t index = 0; index < count && 3 * (index + 1) < size; index++)
        format_text(text + 3 * index, 4, " %02x", bytes[index]);
}
