/* Two overloads and a template to choose from. One is left by an exception. */
#include "scenario.h"

namespace mesh {
KEEP void refine(int rounds) {
    spin(rounds);
    throw rounds;
}

template <typename T> struct Grid {
    KEEP void smooth(T rounds) const {
        spin(rounds);
        NO_TAIL_CALL();
    }
};

KEEP void refine(double rounds) {
    spin(static_cast<long>(rounds));
    NO_TAIL_CALL();
}
} // namespace mesh

int main() {
    try {
        mesh::refine(10);
    } catch (int) {
        spin(10000);
    }
    mesh::refine(100.0);
    mesh::Grid<long>().smooth(1000);
}
