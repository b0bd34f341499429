/* The parser of /proc/kallsyms. */
#include "resolve/kernel_symbols.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct fuzz_file file = fuzz_file_create();
    fwrite(data, 1, size, file.stream);
    fflush(file.stream);
    struct kernel_symbols *symbols = kernel_symbols_read(file.path);
    for (int bit = 0; bit < 64; bit++)
        kernel_symbols_find(symbols, UINT64_MAX >> bit, &(struct plain_symbol){0});
    kernel_symbols_destroy(symbols);
    fclose(file.stream);
    return 0;
}
