#include "engine/cache/regions.h"

#include "engine/cache/blocks.h"
#include "engine/cache/lookup.h"
#include "engine/counters.h"
#include "engine/runtime/failure.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

/* Twice the kernel's usual limit on mappings. */
enum { MOST_REGIONS = 1 << 17 };

/* Code whose protection keeps changing belongs to a JIT, which rewrites little of it each time. Its translations then
 * check their bytes and are kept. Each change visits them all, so now and then they are cleared out. */
enum { FLIPS_BEFORE_KEEPING = 8, FLIPS_BETWEEN_CLEARINGS = 512 };

/* Sorted and disjoint. A region of a file stays while it is not executable, so that it keeps its names. */
static struct region regions[MOST_REGIONS];
static size_t region_count;

static size_t first_ending_after(uintptr_t address) {
    size_t low = 0, high = region_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (regions[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct region *any_region_at(uintptr_t address) {
    size_t index = first_ending_after(address);
    return index < region_count && regions[index].start <= address ? &regions[index] : NULL;
}

struct region *region_at(uintptr_t address) {
    struct region *region = any_region_at(address);
    return region && (region->protection & PROT_EXEC) && !region->is_dormant ? region : NULL;
}

struct region *region_of_no_code(void) {
    static struct region nowhere;
    return &nowhere;
}

bool region_is_volatile(const struct region *region) {
    return region->is_shared || (region->protection & PROT_WRITE) || region->flips >= FLIPS_BEFORE_KEEPING;
}

static void region_discard_translations(struct region *region) {
    lookup_discard_landings(region);
    blocks_discard(region);
}

static void insert(size_t index, struct region region) {
    if (region_count == MOST_REGIONS)
        engine_fail_full("mappings of code");
    memmove(&regions[index + 1], &regions[index], (region_count++ - index) * sizeof *regions);
    regions[index] = region;
}

/* Makes the address a boundary between regions, and returns the index of the first one after it. */
static size_t split_at(uintptr_t address) {
    size_t index = first_ending_after(address);
    if (index == region_count || regions[index].start >= address)
        return index;
    region_discard_translations(&regions[index]);
    insert(index, regions[index]);
    regions[index].end = regions[index + 1].start = address;
    return index + 1;
}

static void remove_range(uintptr_t start, uintptr_t end) {
    if (start >= end)
        return;
    size_t first = split_at(start), last = split_at(end);
    if (first == last)
        return;
    for (size_t index = first; index < last; index++)
        region_discard_translations(&regions[index]);
    memmove(&regions[first], &regions[last], (region_count - last) * sizeof *regions);
    region_count -= last - first;
}

/* A program that loads and unloads a library in a loop would otherwise fill the cache with copies of it. */
void regions_unmap(uintptr_t start, uintptr_t end) {
    for (size_t index = first_ending_after(start); index < region_count && regions[index].start < end;) {
        struct region *region = &regions[index];
        uintptr_t next = region->end < end ? region->end : end;
        if (!region->is_pristine || region->start < start || region->end > end) {
            remove_range(region->start > start ? region->start : start, next);
        } else if (!region->is_dormant) {
            region->is_dormant = true;
            blocks_suspend(region, true);
        }
        index = next < end ? first_ending_after(next) : region_count;
    }
}

void regions_map(uintptr_t start, uintptr_t end, int protection, bool is_shared, struct code_id first) {
    bool has_file = first.object != object_anonymous();
    struct region added = {
        .start = start,
        .end = end,
        .protection = protection,
        .is_shared = is_shared,
        .is_pristine = has_file && !is_shared && !(protection & PROT_WRITE),
        .object = first.object,
        .bias = has_file ? start - first.address : 0,
    };
    lookup_discard_landings(region_of_no_code());
    struct region *old = any_region_at(start);
    if (old && old->is_dormant && added.is_pristine && old->start == start && old->end == end &&
        old->protection == protection && old->object == added.object && old->bias == added.bias) {
        old->is_dormant = false;
        blocks_suspend(old, false);
        return;
    }
    remove_range(start, end);
    insert(first_ending_after(start), added);
}

/* Whatever is mapped over a dormant region has nothing to do with it. */
static void forget_dormant(uintptr_t start, uintptr_t end) {
    for (size_t index = first_ending_after(start); index < region_count && regions[index].start < end;)
        if (regions[index].is_dormant)
            remove_range(regions[index].start, regions[index].end);
        else
            index++;
}

static void change_protection(struct region *region, int protection) {
    if (region->last_block && ++region->flips > FLIPS_BEFORE_KEEPING && region->flips % FLIPS_BETWEEN_CLEARINGS)
        blocks_suspend(region, !(protection & PROT_EXEC));
    else
        region_discard_translations(region);
    region->protection = protection;
}

void regions_protect(uintptr_t start, uintptr_t end, int protection) {
    if (protection & PROT_EXEC) {
        forget_dormant(start, end);
        lookup_discard_landings(region_of_no_code());
    }
    const struct region *whole = any_region_at(start);
    if (start >= end || (whole && whole->end >= end && whole->protection == protection))
        return;
    size_t index = split_at(start);
    split_at(end);
    while (start < end) {
        uintptr_t next = index < region_count && regions[index].start < end ? regions[index].start : end;
        if (next == start) {
            if (regions[index].protection != protection)
                change_protection(&regions[index], protection);
            regions[index].is_pristine &= !(protection & PROT_WRITE);
            next = regions[index++].end;
        } else if (protection & PROT_EXEC) {
            insert(index++, (struct region){
                                .start = start, .end = next, .protection = protection, .object = object_anonymous()});
        }
        start = next;
    }
}

void regions_protect_stack(uintptr_t end, int protection) {
    /* The kernel keeps the stack's limit clear of other mappings. With no limit, it lays them out from far below. */
    const uintptr_t most = UINT64_C(64) << 30;
    struct rlimit limit = {0};
    LINUX(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    uintptr_t start = page_up(end - (limit.rlim_cur < most ? limit.rlim_cur : most));
    /* The limit may have been raised since, so stop at any other code. */
    size_t below = first_ending_after(end - 1);
    if (below && regions[below - 1].end > start)
        start = regions[below - 1].end;
    regions_protect(start, end, protection);
}

void regions_move(uintptr_t old_start, uintptr_t old_end, uintptr_t new_start, uintptr_t new_end) {
    /* mremap works on one mapping, so its first byte speaks for all of it. */
    forget_dormant(old_start, old_end);
    const struct region *found = any_region_at(old_start);
    struct region old = found ? *found : (struct region){0};
    remove_range(old_start, old_end);
    remove_range(new_start, new_end);
    if (!found)
        return;
    regions_map(new_start, new_end, old.protection, old.is_shared,
                (struct code_id){old.object, .address = old_start - old.bias});
    any_region_at(new_start)->is_pristine = old.is_pristine;
}

struct place place_at(uintptr_t address) {
    struct region *region = region_at(address);
    struct code_id id = {region ? region->object : object_anonymous(),
                         .address = region ? address - region->bias : address};
    struct engine_range range = object_range_at(id.object, id.address);
    uint32_t *function = &id.object->activations[range.function];
    if (!*function)
        *function = counter_for_other();
    uintptr_t in_region = region ? region->end - address : 0, in_range = range.end - id.address;
    return (struct place){
        .address = address,
        .region = region,
        .id = id,
        .function = *function,
        .run_end = address + (in_range < in_region ? in_range : in_region),
        .is_entry = (range.flags & ENGINE_RANGE_ENTRY) && range.start == id.address,
        .is_plt = range.flags & ENGINE_RANGE_PLT,
        .roles = (uint8_t)(range.flags & ~(uint32_t)(ENGINE_RANGE_ENTRY | ENGINE_RANGE_PLT)),
    };
}
