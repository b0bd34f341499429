#include "collect/sample/address_space.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/sample/mapped_file.h"
#include "collect/sample/object_cache.h"

enum {
    /* A copy of the maps is old after this long, or this many times what it took to read. */
    MAPS_LIFETIME = 20 * MILLISECOND,
    MAPS_LIFETIME_PER_COST = 200,
};

struct region {
    uint64_t start, end;
    uint64_t file_start; /* where the file's first byte would be */
    uint64_t inode;
    struct mapped_object *object; /* NULL for generated code */
    struct code_region code;      /* empty until a stack leads here */
};

struct regions {
    ARRAY(struct region) all; /* sorted and disjoint */
};

struct address_space {
    struct object_cache *cache;
    pid_t pid;
    pid_t living_thread; /* /proc shows nothing of a process through a main thread that has ended */
    struct regions regions;
    struct mapped_object *executable;
    bool keeps_current;
    bool has_just_read_maps;
    int64_t maps_expiry;
};

struct address_space *address_space_create(struct object_cache *cache, pid_t pid) {
    struct address_space *space = must_calloc(1, sizeof *space);
    *space = (struct address_space){.cache = cache, .pid = pid, .living_thread = pid};
    return space;
}

static struct mapped_object *share(struct mapped_object *object) {
    if (object)
        object->users++;
    return object;
}

static void append_part(struct regions *regions, struct region region, uint64_t start, uint64_t end) {
    if (start >= end)
        return;
    region.start = start;
    region.end = end;
    region.code = (struct code_region){0};
    share(region.object);
    array_push(&regions->all, region);
}

static void replace_regions(struct address_space *space, struct regions regions) {
    array_for_each (region, &space->regions.all)
        object_cache_release(space->cache, region->object);
    array_deinit(&space->regions.all);
    space->regions = regions;
}

struct address_space *address_space_fork(const struct address_space *parent, pid_t child) {
    struct address_space *space = address_space_create(parent->cache, child);
    array_for_each (region, &parent->regions.all)
        append_part(&space->regions, *region, region->start, region->end);
    space->executable = share(parent->executable);
    space->keeps_current = parent->keeps_current;
    return space;
}

void address_space_destroy(struct address_space *space) {
    if (!space)
        return;
    replace_regions(space, (struct regions){0});
    object_cache_release(space->cache, space->executable);
    free(space);
}

static struct region *find_region(const struct address_space *space, uint64_t address) {
    size_t low = 0;
    for (size_t high = space->regions.all.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct region *region = &space->regions.all.items[middle];
        if (address < region->start)
            high = middle;
        else if (address >= region->end)
            low = middle + 1;
        else
            return region;
    }
    return NULL;
}

static struct region region_create(struct address_space *space, const struct mapping *mapping) {
    return (struct region){.start = mapping->start,
                           .end = mapping->end,
                           .file_start = mapping->start - mapping->offset,
                           .inode = mapping->inode,
                           .object = object_cache_acquire(space->cache, space->living_thread, mapping)};
}

void address_space_map(struct address_space *space, const struct mapping *mapping) {
    if (mapping->start >= mapping->end)
        return;
    struct region added = region_create(space, mapping);
    /* The kernel maps the main program first. */
    if (!space->executable && mapping->inode)
        space->executable = share(added.object);
    struct regions regions = {0};
    array_for_each (old, &space->regions.all)
        append_part(&regions, *old, old->start, old->end < added.start ? old->end : added.start);
    array_push(&regions.all, added);
    array_for_each (old, &space->regions.all)
        append_part(&regions, *old, old->start > added.end ? old->start : added.end, old->end);
    replace_regions(space, regions);
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE   PATH". False unless it is executable. */
static bool parse_mapping(char *line, struct mapping *mapping) {
    char permissions[5] = "";
    int path_start = 0;
    line[strcspn(line, "\n")] = '\0';
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &mapping->start, &mapping->end,
               permissions, &mapping->offset, &mapping->inode, &path_start) != 5)
        return false;
    mapping->path = line + path_start;
    return permissions[2] == 'x';
}

static void add_listed_mapping(struct address_space *space, struct regions *regions, const struct mapping *mapping) {
    /* The list is read in pieces, between which it may change. */
    if (regions->all.count && mapping->start < regions->all.items[regions->all.count - 1].end)
        return;
    const struct region *old = find_region(space, mapping->start);
    if (old && old->inode && old->inode == mapping->inode && old->file_start == mapping->start - mapping->offset) {
        append_part(regions, *old, mapping->start, mapping->end);
        return;
    }
    struct region region = region_create(space, mapping);
    array_push(&regions->all, region);
    if (!space->executable && region.object && is_main_program(space->living_thread, mapping))
        space->executable = share(region.object);
}

void address_space_read_maps(struct address_space *space, bool keep_current) {
    int64_t start = monotonic_now();
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/maps", space->living_thread);
    CLEANUP_FCLOSE FILE *file = fopen(path, "re");
    CLEANUP_FREE char *line = NULL;
    struct regions regions = {0};
    struct mapping mapping;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;)
        if (parse_mapping(line, &mapping))
            add_listed_mapping(space, &regions, &mapping);
    /* A process that has ended lists nothing, and its last samples may be yet to come. */
    if (regions.all.count)
        replace_regions(space, regions);
    int64_t lifetime = (monotonic_now() - start) * MAPS_LIFETIME_PER_COST;
    space->maps_expiry = start + (lifetime > MAPS_LIFETIME ? lifetime : MAPS_LIFETIME);
    space->keeps_current = keep_current;
    space->has_just_read_maps = true;
}

uint32_t address_space_executable(struct address_space *space) {
    if (!space->executable)
        return CATALOG_ANONYMOUS;
    object_cache_read(space->cache, space->executable);
    return space->executable->id;
}

bool address_space_is_32_bit(struct address_space *space) {
    return address_space_executable(space) != CATALOG_ANONYMOUS && space->executable->is_32_bit;
}

static struct code_region code_in(struct object_cache *cache, const struct region *region) {
    struct code_region code = {.start = region->start, .end = region->end, .object = CATALOG_ANONYMOUS};
    if (!region->object)
        return code;
    object_cache_read(cache, region->object);
    const struct binary *binary = catalog_binary(cache->catalog, region->object->id);
    uint64_t address = 0;
    if (binary && binary_address_of_offset(binary, region->start - region->file_start, &address)) {
        code.object = region->object->id;
        code.bias = region->start - address;
        code.rules = region->object->rules;
    } else if (!binary && region->object->id != CATALOG_ANONYMOUS) {
        code.object = region->object->id;
        code.bias = region->file_start;
    }
    return code;
}

static bool find_code(void *context, uint64_t address, bool is_guess, struct code_region *code) {
    struct address_space *space = context;
    struct region *region = find_region(space, address);
    if (!region && !is_guess && space->keeps_current && !space->has_just_read_maps) {
        address_space_read_maps(space, true);
        region = find_region(space, address);
    }
    if (!region)
        return false;
    if (!region->code.end)
        region->code = code_in(space->cache, region);
    *code = region->code;
    return true;
}

static enum stack_quality complete_and_judge(struct object_cache *cache, const struct thread_snapshot *snapshot) {
    struct unwinding *unwinding = &cache->unwinding;
    bool is_inferred = !snapshot->is_standing_still && unwinding->frames_in_copy < unwinding->frames.count;
    if (unwinding->has_reached_root && !snapshot->is_standing_still)
        outer_frames_remember(&cache->outer_frames, snapshot->tid, unwinding);
    if (!unwinding->has_reached_root && !snapshot->is_standing_still && unwinding->frames.count < MAX_STACK_DEPTH) {
        is_inferred = outer_frames_join(&cache->outer_frames, snapshot->tid, unwinding);
        /* What was read later and leads nowhere had been overwritten. */
        if (!is_inferred)
            unwinding->frames.count = unwinding->frames_in_copy;
    }
    if (!unwinding->has_reached_root)
        return STACK_CUT;
    return unwinding->is_guessed ? STACK_GUESSED : is_inferred ? STACK_INFERRED : STACK_COMPLETE;
}

void address_space_unwind(struct address_space *space, const struct thread_snapshot *snapshot, struct stack *stack) {
    space->living_thread = snapshot->tid;
    space->has_just_read_maps = false;
    if (space->keeps_current && monotonic_now() > space->maps_expiry)
        address_space_read_maps(space, true);
    struct unwind_request request = {
        .find_code = find_code,
        .context = space,
        .tid = snapshot->tid,
        .word_size = address_space_is_32_bit(space) ? sizeof(uint32_t) : sizeof(uint64_t),
        .registers.known = snapshot->known_registers,
        .is_in_syscall = snapshot->is_in_syscall,
        .copy = {snapshot->stack, snapshot->registers[DWARF_RSP], snapshot->stack_size},
    };
    memcpy(request.registers.values, snapshot->registers, sizeof snapshot->registers);
    struct unwinding *unwinding = &space->cache->unwinding;
    unwind(&request, unwinding);
    space->living_thread = space->pid;

    stack->quality = complete_and_judge(space->cache, snapshot);
    array_for_each (frame, &unwinding->frames)
        array_push(&stack->frames, (struct stack_frame){frame->address, frame->object});
    if (stack->quality == STACK_CUT)
        array_push(&stack->frames, (struct stack_frame){MARKER_CUT_STACK, OBJECT_MARKER});
}
