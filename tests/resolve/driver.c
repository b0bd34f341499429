/* Shows what tacho makes of one binary, as tab-separated text for the tests beside it.
 *
 *   resolve_driver map FILE        start, end, entry, PLT flag and symbol of each range
 *   resolve_driver locate FILE     the source of each hex address on stdin, then the warnings
 *   resolve_driver offset FILE     the address of each hex file offset on stdin
 *   resolve_driver time FILE       milliseconds for each step, with the addresses on stdin
 *
 * FILE may be [vdso]. A further argument is a shell command, run once the file is open. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <time.h>

#include <elf.h>

#include "base/memory.h"
#include "resolve/binary.h"

typedef ARRAY(uint64_t) number_list;

static struct error *open_binary(const char *path, struct binary **binary) {
    if (strcmp(path, "[vdso]") != 0)
        return binary_open(open(path, O_RDONLY), path, binary);
    const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    return binary_open_image(vdso, vdso->e_shoff + vdso->e_shnum * sizeof(Elf64_Shdr), path, binary);
}

static void read_numbers(number_list *numbers) {
    char line[64];
    while (fgets(line, sizeof line, stdin))
        array_push(numbers, strtoull(line, NULL, 16));
}

static void print_map(const struct binary *binary) {
    const struct function_map *map = binary_functions(binary);
    printf("%s\n", binary_build_id(binary));
    array_for_each (range, &map->ranges)
        printf("%" PRIx64 "\t%" PRIx64 "\t%" PRIx64 "\t%d\t%s\n", range->start, range->end,
               map->functions.items[range->function].entry, range->is_plt, function_map_symbol(map, range->function));
}

static void print_offsets(const struct binary *binary, const number_list *offsets) {
    for (size_t i = 0; i < offsets->count; i++) {
        uint64_t address = 0;
        if (binary_address_of_offset(binary, offsets->items[i], &address))
            printf("%" PRIx64 "\n", address);
        else
            puts("none");
    }
}

static void print_location(const struct profile *profile, const struct location *location) {
    const struct function *function = &profile->functions.items[location->function];
    printf("%u\t%s\t%s\t%" PRIx64 "\t%" PRIx64 "\t%s:%u\t%s:%u", location->function,
           profile_text(profile, function->name), profile_text(profile, function->symbol), function->address,
           function->size, profile_text(profile, function->file), function->line, profile_text(profile, location->file),
           location->line);
    for (inline_id id = location->inlined; id; id = profile->inline_frames.items[id].parent) {
        const struct inline_frame *frame = &profile->inline_frames.items[id];
        printf("\t%s\t%s:%u", profile_text(profile, profile->functions.items[frame->function].name),
               profile_text(profile, frame->call_file), frame->call_line);
    }
    puts("");
}

/* In two calls, since ids and warnings must carry over from one to the next. */
static void print_locations(struct binary *binary, const number_list *addresses) {
    CLEANUP_PROFILE struct profile *profile = profile_create();
    CLEANUP_FREE location_id *ids = must_calloc(addresses->count + 1, sizeof *ids);
    size_t half = addresses->count / 2;
    binary_locate(binary, profile, addresses->items, half, ids);
    binary_locate(binary, profile, addresses->items + half, addresses->count - half, ids + half);
    for (size_t i = 0; i < addresses->count; i++)
        print_location(profile, &profile->locations.items[ids[i]]);
    array_for_each (warning, &profile->warnings)
        printf("warning\t%s\n", profile_text(profile, warning->text));
}

static double lap_milliseconds(void) {
    static double last;
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    double before = last;
    last = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    return last - before;
}

static void print_times(struct binary *binary, const number_list *addresses, double open_time) {
    CLEANUP_PROFILE struct profile *profile = profile_create();
    CLEANUP_FREE location_id *ids = must_calloc(addresses->count + 1, sizeof *ids);
    lap_milliseconds();
    binary_load_debug_info(binary);
    double load_time = lap_milliseconds();
    binary_locate(binary, profile, addresses->items, addresses->count, ids);
    double locate_time = lap_milliseconds();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("open %.1f\tload %.1f\tlocate %.1f\taddresses %zu\tpeak MB %ld\n", open_time, load_time, locate_time,
           addresses->count, usage.ru_maxrss / 1024);
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    lap_milliseconds();
    CLEANUP_BINARY struct binary *binary = NULL;
    CLEANUP_ERROR struct error *error = open_binary(argv[2], &binary);
    double open_time = lap_milliseconds();
    if (error) {
        puts(error->message);
        return 3;
    }
    if (argc > 3 && system(argv[3]) != 0)
        return 2;
    CLEANUP_ARRAY number_list numbers = {0};
    read_numbers(&numbers);
    if (strcmp(argv[1], "map") == 0)
        print_map(binary);
    else if (strcmp(argv[1], "offset") == 0)
        print_offsets(binary, &numbers);
    else if (strcmp(argv[1], "locate") == 0)
        print_locations(binary, &numbers);
    else
        print_times(binary, &numbers, open_time);
    return 0;
}
