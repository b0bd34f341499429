/* With twin.c: two static functions of one name. This one is called five times. */
#include "scenario.h"

static KEEP void twin(void) {
    spin(1000);
}

void call_other_twin(void) {
    for (int i = 0; i < 5; i++)
        twin();
}
