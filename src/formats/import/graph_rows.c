#include "formats/import/graph_rows.h"

enum { UNCHECKED_BYTES = 16 << 20 };

void graph_rows_deinit(struct graph_rows *rows) {
    array_deinit(&rows->marks);
    map_deinit(&rows->selves);
    map_deinit(&rows->calls);
    map_deinit(&rows->jumps);
}

static uint64_t section_key(const struct graph_rows *rows) {
    return map_pair_key(rows->section.part, rows->section.thread);
}

static uint64_t hash_location(uint64_t hash, const struct location *location) {
    hash = hash_mix(hash + map_pair_key(location->function, location->file));
    return hash_mix(hash ^ location->address) + location->line;
}

static bool is_at(const struct graph_rows *rows, location_id id, const struct location *location) {
    const struct location *known = &rows->profile->locations.items[id];
    return known->address == location->address && known->line == location->line &&
           known->function == location->function && known->file == location->file;
}

static bool is_in_section(const struct graph_rows *rows, thread_id thread, part_id part) {
    return thread == rows->section.thread && part == rows->section.part;
}

static bool is_self_row(const struct graph_rows *rows, size_t row, const struct location *location) {
    const struct self_cost *self = &rows->profile->selves.items[row];
    return is_at(rows, self->location, location) && is_in_section(rows, self->thread, self->part);
}

static bool passes_mark(struct graph_rows *rows, const struct location *location) {
    if (location->function >= rows->marks.count)
        array_resize(&rows->marks, location->function + 1);
    struct high_mark *mark = &rows->marks.items[location->function];
    struct high_mark here = {section_key(rows), location->address, location->line};
    if (here.section != mark->section   ? here.section < mark->section
        : here.address != mark->address ? here.address < mark->address
                                        : here.line <= mark->line)
        return false;
    *mark = here;
    return true;
}

static bool can_afford_repeat(struct graph_rows *rows) {
    rows->unchecked_bytes +=
        sizeof(struct self_cost) + sizeof(struct location) + rows->profile->events.count * sizeof(int64_t);
    return rows->unchecked_bytes <= UNCHECKED_BYTES;
}

/* Hashing would be most of the cost of reading, and rows with one key are summed anyway. So the map is a last resort.
 * Writers mostly go through a function in order, and a place past all earlier ones must be new. Those that write a
 * record for every call repeat its lines in the same order. And a fixed amount of memory may go to repeats. */
static size_t find_self_row(struct graph_rows *rows, const struct location *location) {
    size_t fresh = rows->profile->selves.count;
    if (passes_mark(rows, location))
        return fresh;
    for (size_t row = rows->last_self; row < fresh && row <= rows->last_self + 1; row++)
        if (is_self_row(rows, row, location))
            return row;
    if (can_afford_repeat(rows))
        return fresh;
    /* Different facts with one hash take the next free key. */
    for (uint64_t key = hash_location(hash_mix(section_key(rows)), location);; key++) {
        size_t row = map_get_or_set(&rows->selves, key, fresh);
        if (row == fresh || is_self_row(rows, row, location))
            return row;
    }
}

size_t graph_self_row(struct graph_rows *rows, const struct location *location) {
    struct profile *profile = rows->profile;
    rows->last_self = find_self_row(rows, location);
    if (rows->last_self == profile->selves.count)
        array_push(&profile->selves, (struct self_cost){rows->section.thread, rows->section.part,
                                                        profile_add_location(profile, *location)});
    return rows->last_self;
}

static location_id add_site(struct graph_rows *rows, const struct location *site) {
    struct profile *profile = rows->profile;
    location_id last = profile->selves.count ? profile->selves.items[rows->last_self].location : 0;
    return is_at(rows, last, site) ? last : profile_add_location(profile, *site);
}

static uint64_t hash_edge(const struct graph_rows *rows, const struct location *site, const struct location *target) {
    return hash_location(hash_mix(hash_location(hash_mix(section_key(rows)), site)), target);
}

size_t graph_call_row(struct graph_rows *rows, const struct location *site, const struct location *target) {
    struct profile *profile = rows->profile;
    for (uint64_t key = hash_edge(rows, site, target);; key++) {
        size_t row = map_get_or_set(&rows->calls, key, profile->calls.count);
        if (row == profile->calls.count) {
            struct call call = {.thread = rows->section.thread, .part = rows->section.part};
            call.site = add_site(rows, site);
            call.target = profile_add_location(profile, *target);
            return array_push(&profile->calls, call);
        }
        const struct call *call = &profile->calls.items[row];
        if (is_at(rows, call->site, site) && is_at(rows, call->target, target) &&
            is_in_section(rows, call->thread, call->part))
            return row;
    }
}

size_t graph_jump_row(struct graph_rows *rows, const struct location *site, const struct location *target,
                      bool conditional) {
    struct profile *profile = rows->profile;
    for (uint64_t key = hash_edge(rows, site, target);; key++) {
        size_t row = map_get_or_set(&rows->jumps, key, profile->jumps.count);
        if (row == profile->jumps.count) {
            struct jump jump = {.thread = rows->section.thread, .part = rows->section.part, .conditional = conditional};
            jump.site = add_site(rows, site);
            jump.target = profile_add_location(profile, *target);
            return array_push(&profile->jumps, jump);
        }
        const struct jump *jump = &profile->jumps.items[row];
        if (jump->conditional == conditional && is_at(rows, jump->site, site) && is_at(rows, jump->target, target) &&
            is_in_section(rows, jump->thread, jump->part))
            return row;
    }
}
