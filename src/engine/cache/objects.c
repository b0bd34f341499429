#include "engine/cache/objects.h"

#include "engine/channel.h"
#include "engine/runtime/failure.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/memory.h"

#include <sys/mman.h>
#include <unistd.h>

static struct object *objects;

static struct object *create_object(uint32_t id, const struct engine_function_map *functions) {
    struct object *object = memory_allocate(sizeof *object);
    *object = (struct object){
        .id = id,
        .functions = functions,
        .activations = memory_allocate((functions->function_count + 1) * sizeof *object->activations),
        .next = objects,
    };
    objects = object;
    return object;
}

struct object *object_anonymous(void) {
    static const struct engine_function_map no_functions;
    static struct object *anonymous;
    if (!anonymous)
        anonymous = create_object(ENGINE_ANONYMOUS_OBJECT, &no_functions);
    return anonymous;
}

static struct object *find_or_map(uint32_t id, int map_file) {
    for (struct object *object = objects; object; object = object->next)
        if (object->id == id)
            return object;
    long size = LINUX(SYS_lseek, map_file, 0, SEEK_END);
    long functions = LINUX(SYS_mmap, 0, size, PROT_READ, MAP_SHARED, map_file, 0);
    if (linux_failed(functions))
        engine_fail((int)-functions, "the engine cannot map a table of functions");
    return create_object(id, (const struct engine_function_map *)functions);
}

struct code_id object_identify(int descriptor, uint64_t offset) {
    struct engine_request request = {.kind = descriptor < 0 ? ENGINE_VDSO : ENGINE_OBJECT, .value = offset};
    struct channel_answer answer;
    int error = channel_ask(&request, descriptor, 1, &answer);
    if (error && error != -ENOEXEC)
        channel_tell(ENGINE_WARNING, -error, "a library was counted without names");
    if (error)
        return (struct code_id){object_anonymous(), .address = 0};
    struct object *object = find_or_map(answer.reply.object, answer.descriptors[0]);
    LINUX(SYS_close, answer.descriptors[0]);
    return (struct code_id){object, .address = answer.reply.value};
}

struct engine_range object_range_at(const struct object *object, uint64_t address) {
    /* Translation asks about one function many times in a row. */
    static uint32_t last_object;
    static struct engine_range last;
    const struct engine_function_map *map = object->functions;
    if (object->id == last_object && address >= last.start && address < last.end)
        return last;

    size_t low = 0, high = map->range_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (map->ranges[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    last_object = object->id;
    if (low < map->range_count && map->ranges[low].start <= address)
        last = map->ranges[low];
    else
        last = (struct engine_range){.start = low ? map->ranges[low - 1].end : 0,
                                     .end = low < map->range_count ? map->ranges[low].start : UINT64_MAX,
                                     .function = (uint32_t)map->function_count};
    return last;
}
