/* The reader of folded stacks. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char opening[] = "main 1\n";
    fuzz_read_after(opening, sizeof opening - 1, data, size);
    return 0;
}
