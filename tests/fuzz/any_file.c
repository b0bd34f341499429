/* Telling formats apart, gzip, and the framing of a .tacho file. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char opening[] = "";
    fuzz_read_after(opening, sizeof opening - 1, data, size);
    return 0;
}
