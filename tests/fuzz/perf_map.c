/* The parser of a JIT's map, which it reads in two halves, as when the program is still writing. */
#include "resolve/perf_map.h"
#include "base/cleanup.h"
#include "base/memory.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CLEANUP_FREE char *path = must_asprintf("/tmp/perf-%d.map", getpid());
    CLEANUP_FCLOSE FILE *stream = allocated(fopen(path, "wxe"));
    struct perf_map *map = perf_map_create(getpid());
    const size_t ends[] = {0, size / 2, size};
    for (size_t half = 0; half < 2; half++) {
        fwrite(data + ends[half], 1, ends[half + 1] - ends[half], stream);
        fflush(stream);
        perf_map_update(map);
        for (int bit = 0; bit < 64; bit++)
            perf_map_find(map, UINT64_MAX >> bit, &(struct plain_symbol){0});
    }
    perf_map_destroy(map);
    unlink(path);
    return 0;
}
