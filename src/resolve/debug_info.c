#include "resolve/debug_info.h"

#include <dwarf.h>
#include <fcntl.h>

#include "base/map.h"
#include "base/memory.h"
#include "resolve/debug_search.h"
#include "resolve/debug_sections.h"

struct unit_slot {
    Dwarf_Off offset;  /* of its first entry */
    struct unit *unit; /* NULL until it is read */
};

struct debug_info {
    struct unit_source source;
    Dwarf *alt_dwarf;
    struct elf_file *alt_file;
    struct elf_file *reopened_file;
    ARRAY(struct unit_slot) slots;
    struct map slots_by_offset;
    struct interval_map slots_by_address;
    bool has_every_unit;
};

static uint32_t slot_for(struct debug_info *info, Dwarf_Off offset) {
    uint32_t slot = map_get_or_set(&info->slots_by_offset, offset, (uint32_t)info->slots.count);
    if (slot == info->slots.count)
        array_push(&info->slots, (struct unit_slot){.offset = offset});
    return slot;
}

static void index_listed_units(struct debug_info *info) {
    Dwarf_Aranges *ranges = NULL;
    size_t count = 0;
    /* This table only saves time: if it is damaged, the units themselves give the same ranges. */
    if (dwarf_getaranges(info->source.dwarf, &ranges, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start = 0;
        Dwarf_Word size = 0;
        Dwarf_Off offset = 0;
        dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &size, &offset);
        if (is_live_code(info->source.functions, start))
            interval_map_add(&info->slots_by_address, start, start + size, slot_for(info, offset));
    }
    interval_map_build(&info->slots_by_address);
}

/* Clang leaves its units out of .debug_aranges, and one binary may mix compilers. */
static void index_unlisted_units(struct debug_info *info) {
    info->has_every_unit = true;
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    uint8_t type = 0;
    int status = 0;
    while ((status = dwarf_get_units(info->source.dwarf, unit, &unit, NULL, &type, &die, NULL)) == 0) {
        if (type == DW_UT_type || type == DW_UT_partial)
            continue;
        if (type != DW_UT_compile && type != DW_UT_skeleton) {
            damage_note(info->source.damage, "a unit is of an unknown kind");
        } else if (map_get(&info->slots_by_offset, dwarf_dieoffset(&die)) == MAP_MISSING) {
            uint32_t slot = slot_for(info, dwarf_dieoffset(&die));
            add_code_ranges(&info->source, &die, &info->slots_by_address, slot);
        }
    }
    if (status < 0)
        damage_note(info->source.damage, "%s", dwarf_errmsg(-1));
    interval_map_build(&info->slots_by_address);
}

/* libdw looks for .dwo files beside the binary, and learns where that is from an open descriptor. */
static Dwarf *open_dwarf(struct debug_info *info, struct elf_file *file) {
    CLEANUP_CLOSE int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && elf_file_is_same(file, &status))
        error_destroy(elf_file_create(fd, file->path, &info->reopened_file));
    if (info->reopened_file)
        file = info->reopened_file;
    info->source.file = file;
    Dwarf *dwarf = open_debug_sections(file, info->source.damage);
    elf_file_forget_descriptor(file);
    return dwarf;
}

struct debug_info *debug_info_create(struct elf_file *file, const struct function_map *functions,
                                     struct damage *damage) {
    if (!has_debug_sections(file))
        return NULL;
    struct debug_info *info = must_calloc(1, sizeof *info);
    info->source.functions = functions;
    info->source.damage = damage;
    info->source.dwarf = open_dwarf(info, file);
    if (!info->source.dwarf) {
        debug_info_destroy(info);
        return NULL;
    }
    info->alt_file = find_alt_file(file, damage);
    if (info->alt_file)
        info->alt_dwarf = open_debug_sections(info->alt_file, damage);
    if (info->alt_dwarf)
        dwarf_setalt(info->source.dwarf, info->alt_dwarf);
    index_listed_units(info);
    return info;
}

void debug_info_destroy(struct debug_info *info) {
    if (!info)
        return;
    array_for_each (slot, &info->slots) {
        unit_destroy(slot->unit);
    }
    array_deinit(&info->slots);
    map_deinit(&info->slots_by_offset);
    interval_map_deinit(&info->slots_by_address);
    dwarf_end(info->source.dwarf);
    dwarf_end(info->alt_dwarf);
    elf_file_destroy(info->alt_file);
    elf_file_destroy(info->reopened_file);
    free(info);
}

struct unit *debug_info_unit_at(struct debug_info *info, uint64_t address) {
    uint32_t index = interval_map_get(&info->slots_by_address, address);
    if (index == NO_INTERVAL && !info->has_every_unit) {
        index_unlisted_units(info);
        index = interval_map_get(&info->slots_by_address, address);
    }
    if (index == NO_INTERVAL)
        return NULL;
    struct unit_slot *slot = &info->slots.items[index];
    if (!slot->unit)
        slot->unit = unit_create(&info->source, slot->offset);
    return slot->unit;
}
