/* Heat spreads over a plate with one hot edge. docs/tutorial.md finds the slow spot. Usage: heat STEPS */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 1024 };
typedef double plate[SIZE][SIZE];

static plate plates[2];

static void diffuse(plate old, plate new) {
    for (int y = 1; y < SIZE - 1; y++)
        for (int x = 1; x < SIZE - 1; x++)
            new[y][x] = (old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1]) / 4;
}

static double largest_change(plate old, plate new) {
    double largest = 0;
    for (int x = 0; x < SIZE; x++)
        for (int y = 0; y < SIZE; y++) {
            double change = fabs(new[y][x] - old[y][x]);
            largest = change > largest ? change : largest;
        }
    return largest;
}

int main(int count, char **arguments) {
    long steps = count > 1 ? strtol(arguments[1], NULL, 10) : 100;
    for (int x = 0; x < SIZE; x++)
        plates[0][0][x] = plates[1][0][x] = 100;
    double change = INFINITY;
    for (long step = 0; step < steps && change > 1e-3; step++) {
        diffuse(plates[step % 2], plates[1 - step % 2]);
        change = largest_change(plates[0], plates[1]);
    }
    printf("The last step changed the plate by %.6f degrees at most\n", change);
    return 0;
}
