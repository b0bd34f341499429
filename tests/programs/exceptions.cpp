// Twenty exceptions, each through four frames with destructors, and much work after each catch.
#include "scenario.h"

struct Guard {
    KEEP ~Guard() {
        spin(10);
    }
};

namespace deep {
KEEP void thrower(int depth) {
    Guard guard;
    if (depth == 0)
        throw 42;
    thrower(depth - 1);
}
} // namespace deep

extern "C" KEEP void catcher() {
    for (int i = 0; i < 20; i++) {
        try {
            deep::thrower(3);
        } catch (int thrown) {
            CHECK(thrown == 42);
        }
        spin(1000000);
    }
}

SCENARIO_MAIN(SCENARIO(catcher))
