/* The messages inside a .tacho file, which checksums would keep a fuzzer from reaching. The input is a series of
 * messages, each after a byte that gives its length. */
#include <endian.h>
#include <string.h>
#include <zstd.h>

#include "fuzz.h"
#include "store/format.h"

static void write_frame(FILE *stream, const uint8_t *message, size_t size) {
    static ZSTD_CCtx *compressor;
    compressor = compressor ?: ZSTD_createCCtx();
    uint8_t packed[ZSTD_COMPRESSBOUND(UINT8_MAX)];
    uint32_t length = ZSTD_compressCCtx(compressor, packed, sizeof packed, message, size, 1);
    fwrite(&(struct frame_header){htole32(length), ~htole32(length)}, sizeof(struct frame_header), 1, stream);
    fwrite(packed, 1, length, stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct fuzz_file file = fuzz_file_create();
    struct file_header header = {.version = htole32(STORE_VERSION)};
    memcpy(header.magic, STORE_MAGIC, sizeof header.magic);
    fwrite(&header, sizeof header, 1, file.stream);
    for (size_t at = 0; at < size && data[at] < size - at; at += 1 + data[at])
        write_frame(file.stream, data + at + 1, data[at]);
    fuzz_read(file);
    return 0;
}
