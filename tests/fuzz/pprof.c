/* The pprof reader. The opening is the first, empty string. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char opening[] = "\x32\x00";
    fuzz_read_after(opening, sizeof opening - 1, data, size);
    return 0;
}
