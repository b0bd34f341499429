/* The requests of tacho.f90, since Fortran has no inline assembly. */
#include "tacho.h"

void tacho_dump_(const char *label);
void tacho_zero_(void);
void tacho_toggle_collect_(void);
void tacho_start_instrumentation_(void);
void tacho_stop_instrumentation_(void);
int tacho_is_present_(void);

void tacho_dump_(const char *label) {
    TACHO_DUMP_AS(label);
}

void tacho_zero_(void) {
    TACHO_ZERO();
}

void tacho_toggle_collect_(void) {
    TACHO_TOGGLE_COLLECT();
}

void tacho_start_instrumentation_(void) {
    TACHO_START_INSTRUMENTATION();
}

void tacho_stop_instrumentation_(void) {
    TACHO_STOP_INSTRUMENTATION();
}

int tacho_is_present_(void) {
    return TACHO_IS_PRESENT();
}
