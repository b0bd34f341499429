/* With twin_other.c: two static functions of one name. This one is called twice. */
#include "scenario.h"

void call_other_twin(void);

static KEEP void twin(void) {
    spin(10);
}

int main(void) {
    twin();
    twin();
    call_other_twin();
    return 0;
}
