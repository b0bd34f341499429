/* Ordinary compiled code, small enough to single-step: loops, a switch, recursion, callbacks and library calls. */
#include "scenario.h"

enum { LENGTH = 24 };

KEEP void fill(unsigned *values) {
    unsigned state = 12345;
    for (int i = 0; i < LENGTH; i++) {
        state = state * 1103515245 + 12345;
        values[i] = state >> 16;
    }
}

KEEP int ascending(const void *left, const void *right) {
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

KEEP unsigned gcd(unsigned a, unsigned b) {
    return b ? gcd(b, a % b) : a;
}

KEEP unsigned interpret(const unsigned *code) {
    unsigned value = 1;
    for (int i = 0; i < LENGTH; i++) {
        switch (code[i] % 7) {
        case 0:
            value += code[i];
            break;
        case 1:
            value *= 3;
            break;
        case 2:
            value ^= value >> 3;
            break;
        case 3:
            value += gcd(value, code[i]);
            break;
        case 4:
            value = ~value;
            break;
        case 5:
            value /= 5;
            break;
        default:
            value--;
        }
    }
    return value;
}

KEEP double mean(const unsigned *values) {
    double sum = 0;
    for (int i = 0; i < LENGTH; i++)
        sum += values[i];
    return sum / LENGTH;
}

KEEP long fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(void) {
    unsigned values[LENGTH];
    fill(values);
    qsort(values, LENGTH, sizeof *values, ascending);
    printf("%u %d %ld\n", interpret(values), (int)mean(values), fibonacci(9));
    return 0;
}
