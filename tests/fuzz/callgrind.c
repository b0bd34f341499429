/* The callgrind reader, and cycle detection. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char opening[] = "events: Ir Dr\n";
    fuzz_read_after(opening, sizeof opening - 1, data, size);
    return 0;
}
