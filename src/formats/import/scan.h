/* Stepping through a line of text, whatever the locale. A `scan` function moves its cursor only if it succeeds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static inline bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

static inline bool ends_word(char character) {
    return !character || is_blank(character);
}

static inline const char *skip_blanks(const char *text) {
    while (is_blank(*text))
        text++;
    return text;
}

static inline const char *skip_word(const char *text) {
    while (!ends_word(*text))
        text++;
    return text;
}

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool scan_text(const char **cursor, const char *text) {
    if (!starts_with(*cursor, text))
        return false;
    *cursor += strlen(text);
    return true;
}

/* 16 for a character that is no digit. */
static inline unsigned digit_value(char character) {
    unsigned letter = (unsigned)(character | ' ') - 'a';
    return is_digit(character) ? (unsigned)(character - '0') : letter < 6 ? letter + 10 : 16;
}

/* Fails if there is no digit, or if the number passes 64 bits. */
static inline bool scan_digits(const char **cursor, unsigned base, uint64_t *number) {
    const char *text = *cursor;
    uint64_t value = 0;
    for (unsigned digit; (digit = base == 10 ? (unsigned)(*text - '0') : digit_value(*text)) < base; text++)
        if (__builtin_mul_overflow(value, base, &value) || __builtin_add_overflow(value, digit, &value))
            return false;
    if (text == *cursor)
        return false;
    *cursor = text;
    *number = value;
    return true;
}

/* Decimal, or hexadecimal after "0x". */
static inline bool scan_number(const char **cursor, uint64_t *number) {
    if ((*cursor)[0] != '0' || (*cursor)[1] != 'x')
        return scan_digits(cursor, 10, number);
    const char *digits = *cursor + 2;
    if (!scan_digits(&digits, 16, number))
        return false;
    *cursor = digits;
    return true;
}
