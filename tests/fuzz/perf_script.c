/* The reader of perf script text. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char opening[] = "app 1 1.0: 1 cycles:\n";
    fuzz_read_after(opening, sizeof opening - 1, data, size);
    return 0;
}
