/* Functions with many misses of each kind, which do not depend on where the stack lies. */
#include "scenario.h"

enum { SIDE = 512, SLOTS = 1 << 19, ROUNDS = 200000 };

static volatile double grid[SIDE][SIDE] __attribute__((aligned(4096)));
static volatile long slots[SLOTS] __attribute__((aligned(4096)));

KEEP void by_rows(void) {
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            grid[row][column] = row;
}

KEEP double by_columns(void) {
    double sum = 0;
    for (int column = 0; column < SIDE; column++)
        for (int row = 0; row < SIDE; row++)
            sum += grid[row][column];
    return sum;
}

KEEP void scattered(void) {
    unsigned long noise = 1;
    for (int round = 0; round < ROUNDS; round++) {
        noise = noise * 6364136223846793005 + 1442695040888963407;
        if (noise >> 63)
            slots[(noise >> 20) % SLOTS] = round;
        else
            slots[0] = slots[(noise >> 30) % SLOTS];
    }
}

KEEP void every_fourth(void) {
    for (int round = 0; round < 1000; round++)
        if (round % 4 == 0)
            slots[0] = round;
}

int main(void) {
    by_rows();
    scattered();
    every_fourth();
    return by_columns() == 0;
}
