/* The few C library functions that the compiler, the decoder and the engine call. */
#include <stdint.h>
#include <string.h>

typedef uint64_t __attribute__((may_alias, aligned(1))) unaligned_word;

void *memmove(void *to, const void *from, size_t size) {
    char *out = to;
    const char *in = from;
    if ((uintptr_t)out - (uintptr_t)in < size) {
        while (size--)
            out[size] = in[size];
        return to;
    }
    for (; size >= 8; size -= 8, out += 8, in += 8)
        *(unaligned_word *)out = *(const unaligned_word *)in;
    while (size--)
        *out++ = *in++;
    return to;
}

void *memcpy(void *to, const void *from, size_t size) {
    return memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size) {
    char *out = to;
    for (; size >= 8; size -= 8, out += 8)
        *(unaligned_word *)out = (uint8_t)byte * UINT64_C(0x0101010101010101);
    while (size--)
        *out++ = (char)byte;
    return to;
}

int memcmp(const void *left, const void *right, size_t size) {
    for (const uint8_t *a = left, *b = right; size--; a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

int strncmp(const char *left, const char *right, size_t size) {
    for (; size && *left && *left == *right; size--)
        left++, right++;
    return size ? (uint8_t)*left - (uint8_t)*right : 0;
}

int strcmp(const char *left, const char *right) {
    return strncmp(left, right, SIZE_MAX);
}
