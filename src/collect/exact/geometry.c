#include "collect/exact/geometry.h"

#include <ctype.h>
#include <inttypes.h>
#include <sched.h>
#include <string.h>

#include "base/memory.h"
#include "profile/builder.h"

static const char *const cache_names[ENGINE_CACHES] = {"I1", "D1", "LL"};
static const struct engine_geometry fixed_caches[ENGINE_CACHES] = {{64, 8, 64}, {64, 8, 64}, {8192, 16, 64}};

static bool is_power_of_two(uint64_t number) {
    return number && !(number & (number - 1));
}

static struct error *shape(enum engine_cache cache, uint64_t size, uint64_t ways, uint64_t line,
                           struct engine_geometry *geometry) {
    if (!is_power_of_two(line) || line < ENGINE_LEAST_LINE || line > ENGINE_MOST_LINE)
        return error_create("the line must be a power of two from %d to %d bytes", ENGINE_LEAST_LINE, ENGINE_MOST_LINE);
    if (!ways || ways > ENGINE_MOST_WAYS)
        return error_create("there must be from 1 to %d ways", ENGINE_MOST_WAYS);
    uint64_t most = cache == ENGINE_LL ? ENGINE_MOST_LL_LINES * line : ENGINE_MOST_L1_BYTES;
    if (size > most)
        return error_create("the size passes the limit of %" PRIu64 "M", most >> 20);
    uint64_t set_size = ways * line, sets = size / set_size;
    if (!sets || size % set_size)
        return error_create("the size must be a whole number of sets, and each takes WAYS x LINE = %" PRIu64 " bytes",
                            set_size);
    if (cache != ENGINE_LL && !is_power_of_two(sets))
        return error_create("that makes %" PRIu64 " sets, and a first-level cache must have a power of two", sets);
    *geometry = (struct engine_geometry){(uint32_t)sets, (uint32_t)ways, (uint32_t)line};
    return NULL;
}

/* Moves past the number and the character that must follow it. A huge number becomes UINT64_MAX. */
static bool read_number(const char **text, char follower, uint64_t *number) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *number = strtoull(*text, &end, 10);
    int shift = *end == 'K' || *end == 'k' ? 10 : *end == 'M' || *end == 'm' ? 20 : 0;
    *number = *number > UINT64_MAX >> shift ? UINT64_MAX : *number << shift;
    end += shift != 0;
    *text = end + 1;
    return *end == follower;
}

struct error *geometry_parse(enum engine_cache cache, const char *text, struct engine_geometry *geometry) {
    uint64_t size, ways, line;
    const char *at = text;
    if (!read_number(&at, ',', &size) || !read_number(&at, ',', &ways) || !read_number(&at, '\0', &line))
        return error_create("--%s takes SIZE,WAYS,LINE, such as 32K,8,64, not '%s'", cache_names[cache], text);
    return error_wrap(shape(cache, size, ways, line, geometry), "--%s %s is impossible", cache_names[cache], text);
}

/* Cores may differ, and the one that tacho happens to be on would change from run to run. */
static int first_allowed_cpu(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &allowed))
                return cpu;
    return 0;
}

enum { ATTRIBUTE_SIZE = 32 };

static bool read_attribute(const char *folder, const char *name, char text[ATTRIBUTE_SIZE]) {
    CLEANUP_FREE char *path = must_asprintf("%s/%s", folder, name);
    CLEANUP_FCLOSE FILE *file = fopen(path, "re");
    return file && fgets(text, ATTRIBUTE_SIZE, file);
}

static uint64_t number_attribute(const char *folder, const char *name) {
    char text[ATTRIBUTE_SIZE];
    const char *at = text;
    uint64_t number;
    return read_attribute(folder, name, text) && read_number(&at, '\n', &number) ? number : 0;
}

/* Leaves zeros for a cache that the host does not describe, or that cannot be simulated. */
static void find_host_caches(struct engine_geometry caches[ENGINE_CACHES]) {
    uint64_t outermost = 1;
    for (int index = 0, cpu = first_allowed_cpu();; index++) {
        CLEANUP_FREE char *folder = must_asprintf("/sys/devices/system/cpu/cpu%d/cache/index%d", cpu, index);
        char type[ATTRIBUTE_SIZE];
        if (!read_attribute(folder, "type", type))
            return;
        enum engine_cache cache = strcmp(type, "Instruction\n") == 0 ? ENGINE_I1
                                  : strcmp(type, "Data\n") == 0      ? ENGINE_D1
                                                                     : ENGINE_LL;
        uint64_t level = number_attribute(folder, "level");
        if (cache == ENGINE_LL ? level <= outermost : level != 1)
            continue;
        outermost = cache == ENGINE_LL ? level : outermost;
        caches[cache] = (struct engine_geometry){0};
        error_destroy(shape(cache, number_attribute(folder, "size"), number_attribute(folder, "ways_of_associativity"),
                            number_attribute(folder, "coherency_line_size"), &caches[cache]));
    }
}

void geometry_complete(struct engine_geometry caches[ENGINE_CACHES], bool is_fixed, struct profile *profile,
                       run_id run) {
    struct engine_geometry host[ENGINE_CACHES] = {0};
    if (!is_fixed)
        find_host_caches(host);
    for (int kind = 0; kind < ENGINE_CACHES; kind++) {
        const char *name = cache_names[kind];
        struct engine_geometry *cache = &caches[kind];
        bool is_unknown = !cache->sets && !host[kind].sets;
        if (!cache->sets)
            *cache = is_unknown ? fixed_caches[kind] : host[kind];
        uint64_t size = (uint64_t)cache->sets * cache->ways * cache->line;
        profile_add_cache(profile, (struct cache){size, run, profile_string(profile, name), cache->ways, cache->line});
        if (is_unknown && !is_fixed)
            profile_warn(profile,
                         "this machine describes no %s cache that can be simulated, so it is taken to be %" PRIu64
                         "K,%u,%u; --%s sets another",
                         name, size >> 10, cache->ways, cache->line, name);
    }
}
