/* Draws the function map in one sweep over the landmarks, in order of address. */
#include <string.h>

#include "base/memory.h"
#include "resolve/landmarks.h"

enum {
    FUNCTION_ALIGNMENT = 16,
    MAX_PADDING = 4096,
    /* In a segment larger than this, short gaps are taken for padding unread: reading them pages in all the code. */
    LARGE_SEGMENT = 4 << 20,
    RADIX_BITS = 13,
    PREFETCH_DISTANCE = 12,
};

/* A function that the sweep is inside. One with no size of its own lasts until the next landmark. */
struct open_function {
    uint64_t end;
    uint32_t function;
    uint8_t kind; /* of the landmark that gave its end */
};

struct cold_link {
    uint32_t function;
    uint64_t parent;
};

struct sweep {
    struct function_map *map;
    const struct elf_file *file;
    const GElf_Phdr *segment;
    uint64_t position; /* ranges are drawn up to here */
    ARRAY(struct open_function) open;
    ARRAY(struct cold_link) cold_links;
};

/* The landmarks at one address, summed up. */
struct site {
    const struct landmark *strongest;
    const struct landmark *extent; /* the strongest with a size, or NULL */
    uint64_t named_parent;
    bool is_ifunc;
    bool is_section_edge;
};

/* A radix sort, since qsort would take most of the time that opening a large binary may take. */
static uint32_t *order_by_address(const struct landmarks *landmarks) {
    size_t count = landmarks->all.count;
    CLEANUP_FREE uint64_t *starts = must_calloc(count + 1, sizeof *starts);
    CLEANUP_FREE uint32_t *spare = must_calloc(count + 1, sizeof *spare);
    uint32_t *order = must_calloc(count + 1, sizeof *order);
    uint64_t varying_bits = 0;
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
        starts[i] = landmarks->all.items[i].start;
        varying_bits |= starts[i] ^ starts[0];
    }
    const uint64_t mask = (1U << RADIX_BITS) - 1;
    for (unsigned shift = 0; shift < 64 && varying_bits >> shift; shift += RADIX_BITS) {
        uint32_t places[(1U << RADIX_BITS) + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[(starts[i] >> shift & mask) + 1]++;
        for (size_t digit = 1; digit <= mask; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[places[starts[order[i]] >> shift & mask]++] = order[i];
        uint32_t *sorted = spare;
        spare = order;
        order = sorted;
    }
    return order;
}

static void site_add(struct site *site, const struct landmark *landmark) {
    const struct landmark *best = site->strongest;
    if (!best || landmark->kind < best->kind ||
        (landmark->kind == best->kind && landmark->name && symbol_is_better_known(landmark, best)))
        site->strongest = landmark;
    const struct landmark *extent = site->extent;
    if (landmark->size &&
        (!extent || landmark->kind < extent->kind || (landmark->kind == extent->kind && landmark->size > extent->size)))
        site->extent = landmark;
    if (landmark->name && landmark->parent)
        site->named_parent = landmark->parent;
    site->is_ifunc |= landmark->is_ifunc;
    site->is_section_edge |= landmark->kind == LANDMARK_SECTION_EDGE;
}

/* Names are copied, since the file may be overwritten before they are wanted. */
static uint32_t add_name(struct function_map *map, const char *name) {
    size_t offset = map->names.count;
    size_t length = (size_t)(strchrnul(name, '@') - name);
    array_reserve(&map->names, offset + length + 1);
    memcpy(map->names.items + offset, name, length);
    map->names.items[offset + length] = '\0';
    map->names.count += length + 1;
    return (uint32_t)offset;
}

static void draw(struct sweep *sweep, uint32_t function, uint64_t end) {
    if (end <= sweep->position)
        return;
    struct code_function *owner = &sweep->map->functions.items[function];
    owner->size += end - sweep->position;
    array_push(&sweep->map->ranges, (struct code_range){sweep->position, end, function, owner->is_plt});
    sweep->position = end;
}

/* Whether the bytes are x86's no-ops of any length, traps or zeros. */
static bool is_x86_filler(struct span code) {
    static const uint8_t filler_bytes[] = {0x00, 0x0f, 0x1f, 0x2e, 0x40, 0x44, 0x66, 0x80, 0x84, 0x90, 0xcc};
    for (size_t i = 0; i < code.size; i++)
        if (!memchr(filler_bytes, code.bytes[i], sizeof filler_bytes))
            return false;
    return code.size > 0;
}

static bool is_padding(const struct sweep *sweep, uint64_t end) {
    uint64_t size = end - sweep->position;
    if (sweep->position == sweep->segment->p_vaddr || size >= MAX_PADDING)
        return false;
    if (sweep->segment->p_memsz > LARGE_SEGMENT && size < FUNCTION_ALIGNMENT && size < (end & -end))
        return true;
    return is_x86_filler(span_first(elf_file_bytes_at(sweep->file, sweep->position), size));
}

static void draw_gap(struct sweep *sweep, uint64_t end) {
    struct function_map *map = sweep->map;
    if (map->ranges.count > 0 && is_padding(sweep, end)) {
        map->ranges.items[map->ranges.count - 1].end = end;
        sweep->position = end;
    } else {
        draw(sweep, (uint32_t)array_push(&map->functions, (struct code_function){.entry = sweep->position}), end);
    }
}

static const struct open_function *innermost(const struct sweep *sweep) {
    return sweep->open.count ? &sweep->open.items[sweep->open.count - 1] : NULL;
}

static void close_functions_ending_by(struct sweep *sweep, uint64_t address) {
    for (; innermost(sweep) && innermost(sweep)->end <= address; sweep->open.count--)
        draw(sweep, innermost(sweep)->function, innermost(sweep)->end);
}

static void draw_up_to(struct sweep *sweep, uint64_t address) {
    if (innermost(sweep))
        draw(sweep, innermost(sweep)->function, address);
    else if (sweep->position < address)
        draw_gap(sweep, address);
}

static bool splits(const struct site *site, const struct open_function *around) {
    switch (around->kind) {
    case LANDMARK_PLT:
        return false;
    case LANDMARK_SIZED_SYMBOL:
        return site->strongest->kind <= LANDMARK_SIZED_SYMBOL;
    case LANDMARK_FRAME:
        return site->extent || site->is_section_edge || site->strongest->kind <= LANDMARK_SIZELESS_SYMBOL;
    default:
        return true;
    }
}

static void visit(struct sweep *sweep, const struct site *site) {
    const struct landmark *strongest = site->strongest;
    uint64_t start = strongest->start;
    close_functions_ending_by(sweep, start);
    const struct open_function *around = innermost(sweep);
    if (around && !splits(site, around))
        return;
    draw_up_to(sweep, start);

    struct open_function opened = {.end = sweep->segment->p_vaddr + sweep->segment->p_memsz, .kind = LANDMARK_ENTRY};
    if (site->extent) {
        opened.kind = site->extent->kind;
        if (site->extent->size < opened.end - start)
            opened.end = start + site->extent->size;
    } else if (around && around->kind == LANDMARK_FRAME) {
        opened = *around;
    }
    /* Only a sized symbol goes on after a function inside it. */
    if (around && around->kind != LANDMARK_SIZED_SYMBOL)
        sweep->open.count--;
    if (strongest->kind == LANDMARK_SECTION_EDGE)
        return;

    struct code_function function = {.entry = start,
                                     .symbol = strongest->name ? add_name(sweep->map, strongest->name) : 0,
                                     .is_plt = strongest->kind == LANDMARK_PLT,
                                     .is_ifunc_resolver = site->is_ifunc};
    opened.function = (uint32_t)array_push(&sweep->map->functions, function);
    array_push(&sweep->open, opened);
    uint64_t parent = strongest->name ? site->named_parent : strongest->parent;
    if (parent)
        array_push(&sweep->cold_links, (struct cold_link){opened.function, parent});
}

/* In order of address, both the landmarks and their names are scattered over memory. */
static inline __attribute__((always_inline)) void prefetch_ahead(const struct landmarks *landmarks,
                                                                 const uint32_t *order, size_t i) {
    if (i + 2 * PREFETCH_DISTANCE >= landmarks->all.count)
        return;
    __builtin_prefetch(&landmarks->all.items[order[i + 2 * PREFETCH_DISTANCE]]);
    const char *name = landmarks->all.items[order[i + PREFETCH_DISTANCE]].name;
    if (name)
        __builtin_prefetch(name);
}

static void sweep_segment(struct sweep *sweep, const struct landmarks *landmarks, const uint32_t *order) {
    uint64_t end = sweep->segment->p_vaddr + sweep->segment->p_memsz;
    sweep->position = sweep->segment->p_vaddr;
    for (size_t i = 0; i < landmarks->all.count;) {
        uint64_t start = landmarks->all.items[order[i]].start;
        struct site site = {0};
        do {
            prefetch_ahead(landmarks, order, i);
            site_add(&site, &landmarks->all.items[order[i++]]);
        } while (i < landmarks->all.count && landmarks->all.items[order[i]].start == start);
        if (start >= sweep->segment->p_vaddr && start < end)
            visit(sweep, &site);
    }
    close_functions_ending_by(sweep, end);
    draw_up_to(sweep, end);
}

/* Gives each cold part's ranges to its parent, and removes it from the functions. */
static void join_cold_parts(struct sweep *sweep) {
    struct function_map *map = sweep->map;
    CLEANUP_FREE uint32_t *parents = must_calloc(map->functions.count, sizeof *parents);
    CLEANUP_FREE bool *is_parent = must_calloc(map->functions.count, sizeof *is_parent);
    array_for_each (link, &sweep->cold_links) {
        const struct code_range *range = function_map_find(map, link->parent);
        if (!range || range->is_plt || range->function == link->function || parents[range->function] ||
            is_parent[link->function])
            continue;
        parents[link->function] = range->function;
        is_parent[range->function] = true;
        map->functions.items[range->function].size += map->functions.items[link->function].size;
    }
    CLEANUP_FREE uint32_t *new_indexes = must_calloc(map->functions.count, sizeof *new_indexes);
    uint32_t kept = 0;
    for (size_t old = 0; old < map->functions.count; old++) {
        if (!parents[old]) {
            new_indexes[old] = kept;
            map->functions.items[kept++] = map->functions.items[old];
        }
    }
    map->functions.count = kept;
    array_for_each (range, &map->ranges) {
        range->function = new_indexes[parents[range->function] ? parents[range->function] : range->function];
    }
}

void function_map_init(struct function_map *map, const struct elf_file *file, const struct elf_file *debug_file) {
    struct landmarks landmarks = {0};
    if (landmarks_add_symbol_table(&landmarks, file) ||
        (debug_file && landmarks_add_symbol_table(&landmarks, debug_file)))
        landmarks_link_cold_symbols(&landmarks);
    landmarks_add_dynamic_symbols(&landmarks, file);
    landmarks_add_frames(&landmarks, file);
    landmarks_add_layout(&landmarks, file);
    CLEANUP_FREE uint32_t *order = order_by_address(&landmarks);

    *map = (struct function_map){0};
    array_reserve(&map->ranges, landmarks.all.count);
    array_reserve(&map->functions, landmarks.all.count);
    array_push(&map->functions, (struct code_function){.symbol = add_name(map, "")});
    struct sweep sweep = {.map = map, .file = file};
    array_for_each (segment, &file->segments) {
        /* The ELF specification has loadable segments in ascending order. */
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && segment->p_vaddr >= sweep.position &&
            segment->p_vaddr + segment->p_memsz > segment->p_vaddr) {
            sweep.segment = segment;
            sweep_segment(&sweep, &landmarks, order);
        }
    }
    join_cold_parts(&sweep);
    array_deinit(&sweep.open);
    array_deinit(&sweep.cold_links);
    array_deinit(&landmarks.all);
}

void function_map_deinit(struct function_map *map) {
    array_deinit(&map->ranges);
    array_deinit(&map->functions);
    array_deinit(&map->names);
}

static int compare_address_to_range(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const struct code_range *range = item;
    return address < range->start ? -1 : address >= range->end;
}

const struct code_range *function_map_find(const struct function_map *map, uint64_t address) {
    if (map->ranges.count == 0)
        return NULL;
    return bsearch(&address, map->ranges.items, map->ranges.count, sizeof *map->ranges.items, compare_address_to_range);
}
