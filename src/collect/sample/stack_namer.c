#include "collect/sample/stack_namer.h"

#include <inttypes.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "profile/builder.h"
#include "resolve/kernel_symbols.h"
#include "resolve/names.h"
#include "resolve/perf_map.h"

enum { RECENT_NODES = 1 << 16 };

/* A frame under a parent, which spares the look-ups of its location and its node. */
struct recent_node {
    uint64_t address;
    uint32_t object;
    node_id parent;
    node_id node; /* 0 in an empty slot */
};

struct generated_code {
    pid_t pid;
    struct perf_map *map;
};

struct stack_namer {
    struct catalog *catalog;
    struct profile *profile;
    enum naming naming;
    ARRAY(struct map) locations; /* by object, then by address */
    struct map kernel_locations;
    struct map catalog_ids;                /* by the profile's object */
    struct kernel_symbols *kernel_symbols; /* NULL until they are needed */
    ARRAY(struct generated_code) generated;
    uint64_t node_generation;
    struct recent_node recent[RECENT_NODES];
};

struct stack_namer *stack_namer_create(struct catalog *catalog, struct profile *profile, enum naming naming) {
    struct stack_namer *namer = must_calloc(1, sizeof *namer);
    namer->catalog = catalog;
    namer->profile = profile;
    namer->naming = naming;
    return namer;
}

void stack_namer_destroy(struct stack_namer *namer) {
    if (!namer)
        return;
    array_for_each (map, &namer->locations)
        map_deinit(map);
    array_for_each (code, &namer->generated)
        perf_map_destroy(code->map);
    array_deinit(&namer->locations);
    array_deinit(&namer->generated);
    map_deinit(&namer->kernel_locations);
    map_deinit(&namer->catalog_ids);
    kernel_symbols_destroy(namer->kernel_symbols);
    free(namer);
}

static object_id object_named(struct profile *profile, const char *path) {
    return path ? profile_intern_object(profile, (struct object){.path = profile_string(profile, path)}) : 0;
}

object_id stack_namer_object(struct stack_namer *namer, uint32_t object) {
    const struct binary *binary = catalog_binary(namer->catalog, object);
    if (!binary)
        return object_named(namer->profile, catalog_unreadable_path(namer->catalog, object));
    struct object row = {.path = profile_string(namer->profile, binary_path(binary))};
    row.build_id = profile_string(namer->profile, binary_build_id(binary));
    return profile_intern_object(namer->profile, row);
}

/* Code with no lines has one location a function. */
static location_id locate_symbol(struct profile *profile, const char *object, struct plain_symbol symbol) {
    struct function function = {.address = symbol.start, .size = symbol.size, .object = object_named(profile, object)};
    function.name = profile_string(profile, symbol.name);
    return profile_intern_location(
        profile, (struct location){.address = symbol.start, .function = profile_intern_function(profile, function)});
}

static location_id locate_marker(struct profile *profile, enum marker marker) {
    static const char *const names[] = {
        [MARKER_CUT_STACK] = "[cut stack]",
        [MARKER_UNKNOWN_KERNEL] = "[kernel, caller unknown]",
        [MARKER_UNKNOWN_WAIT] = "[waiting, stack unknown]",
        [MARKER_NOT_SAMPLED] = "[not sampled]",
        [MARKER_CALL_COUNTING] = "[tacho: counting calls]",
        [MARKER_ENGINE] = "[tacho: engine]",
    };
    const char *object = marker == MARKER_UNKNOWN_KERNEL  ? "[kernel]"
                         : marker >= MARKER_CALL_COUNTING ? OBJECT_NAME_TACHO
                                                          : NULL;
    return locate_symbol(profile, object, (struct plain_symbol){.name = names[marker]});
}

static location_id locate_in_kernel(struct stack_namer *namer, uint64_t address) {
    if (!namer->kernel_symbols && namer->naming == NAMING_FULL)
        namer->kernel_symbols = kernel_symbols_read("/proc/kallsyms");
    struct plain_symbol symbol = {.name = "[kernel]"};
    if (namer->kernel_symbols)
        kernel_symbols_find(namer->kernel_symbols, address, &symbol);
    return locate_symbol(namer->profile, "[kernel]", symbol);
}

static location_id locate_by_symbol(struct stack_namer *namer, const struct binary *binary, struct stack_frame frame) {
    const struct function_map *map = binary_functions(binary);
    const struct code_range *range = function_map_find(map, frame.address);
    uint32_t index = range ? range->function : FUNCTION_OUTSIDE_CODE;
    const struct code_function *code = &map->functions.items[index];
    const char *symbol = function_map_symbol(map, index);
    CLEANUP_FREE char *name = *symbol ? source_name(symbol, (struct name_hints){0})
                                      : must_asprintf("%s+%#" PRIx64, basename(binary_path(binary)), code->entry);
    struct function function = {code->entry, code->size, profile_string(namer->profile, name),
                                profile_string(namer->profile, symbol),
                                .object = stack_namer_object(namer, frame.object)};
    return profile_intern_location(namer->profile, (struct location){frame.address, .function = profile_intern_function(
                                                                                        namer->profile, function)});
}

static location_id locate_in_object(struct stack_namer *namer, struct stack_frame frame) {
    struct binary *binary = catalog_binary(namer->catalog, frame.object);
    location_id location = 0;
    if (binary && namer->naming == NAMING_QUICK)
        return locate_by_symbol(namer, binary, frame);
    if (binary) {
        binary_locate(binary, namer->profile, &frame.address, 1, &location);
        return location;
    }
    const char *path = catalog_unreadable_path(namer->catalog, frame.object);
    if (!path)
        return location;
    profile_warn(namer->profile, "%s was gone or could not be read, so its functions have no names", path);
    CLEANUP_FREE char *name = must_asprintf("%s [unreadable]", basename(path));
    return locate_symbol(namer->profile, path, (struct plain_symbol){.name = name});
}

static location_id locate(struct stack_namer *namer, struct stack_frame frame) {
    if (frame.object == OBJECT_MARKER)
        return locate_marker(namer->profile, (enum marker)frame.address);
    bool is_kernel = frame.object == OBJECT_KERNEL;
    if (!is_kernel && frame.object >= namer->locations.count)
        array_resize(&namer->locations, (size_t)frame.object + 1);
    struct map *known = is_kernel ? &namer->kernel_locations : &namer->locations.items[frame.object];
    location_id location = map_get(known, frame.address);
    if (location == MAP_MISSING) {
        location = is_kernel ? locate_in_kernel(namer, frame.address) : locate_in_object(namer, frame);
        map_set(known, frame.address, location);
        const struct profile *profile = namer->profile;
        if (!is_kernel)
            map_set(&namer->catalog_ids, profile->functions.items[profile->locations.items[location].function].object,
                    frame.object);
    }
    return location;
}

const struct binary *stack_namer_binary(const struct stack_namer *namer, object_id object) {
    uint32_t id = map_get(&namer->catalog_ids, object);
    return id == MAP_MISSING ? NULL : catalog_binary(namer->catalog, id);
}

location_id stack_namer_locate_in(struct stack_namer *namer, object_id object, uint64_t address) {
    return locate(namer, (struct stack_frame){address, map_get(&namer->catalog_ids, object)});
}

static node_id add_frame(struct stack_namer *namer, node_id parent, struct stack_frame frame) {
    uint64_t hash = hash_mix(frame.address ^ map_pair_key(parent, frame.object << 24));
    struct recent_node *recent = &namer->recent[hash % RECENT_NODES];
    if (!recent->node || recent->address != frame.address || recent->object != frame.object ||
        recent->parent != parent) {
        node_id node = profile_intern_node(namer->profile, (struct stack_node){parent, locate(namer, frame)});
        *recent = (struct recent_node){frame.address, frame.object, parent, node};
    }
    return recent->node;
}

static struct perf_map *current_perf_map(struct stack_namer *namer, pid_t pid) {
    size_t index = 0;
    while (index < namer->generated.count && namer->generated.items[index].pid != pid)
        index++;
    if (index == namer->generated.count)
        array_push(&namer->generated, (struct generated_code){pid, perf_map_create(pid)});
    perf_map_update(namer->generated.items[index].map);
    return namer->generated.items[index].map;
}

static location_id locate_generated(struct stack_namer *namer, const struct perf_map *map, uint64_t address) {
    static const char nameless[] = "[generated code]";
    struct plain_symbol symbol = {.name = nameless};
    perf_map_find(map, address, &symbol);
    return locate_symbol(namer->profile, nameless, symbol);
}

location_id stack_namer_locate(struct stack_namer *namer, pid_t pid, struct stack_frame frame) {
    return frame.object == CATALOG_ANONYMOUS ? locate_generated(namer, current_perf_map(namer, pid), frame.address)
                                             : locate(namer, frame);
}

node_id stack_namer_add(struct stack_namer *namer, pid_t pid, const struct stack_frame *frames, size_t count) {
    if (namer->node_generation != namer->profile->node_generation) {
        namer->node_generation = namer->profile->node_generation;
        memset(namer->recent, 0, sizeof namer->recent);
    }
    const struct perf_map *map = NULL;
    node_id node = 0;
    while (count-- > 0) {
        if (frames[count].object != CATALOG_ANONYMOUS) {
            node = add_frame(namer, node, frames[count]);
            continue;
        }
        if (!map)
            map = current_perf_map(namer, pid);
        node = profile_intern_node(namer->profile,
                                   (struct stack_node){node, locate_generated(namer, map, frames[count].address)});
    }
    return node;
}

void stack_namer_forget_process(struct stack_namer *namer, pid_t pid) {
    array_for_each (code, &namer->generated) {
        if (code->pid == pid) {
            perf_map_destroy(code->map);
            *code = namer->generated.items[--namer->generated.count];
            return;
        }
    }
}
