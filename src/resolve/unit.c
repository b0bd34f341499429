#include "resolve/unit.h"

#include <dwarf.h>
#include <string.h>

#include "base/memory.h"
#include "resolve/debug_sections.h"

enum { MAX_NESTING = 512, NEARBY_ROWS = 8 };

struct walk {
    struct unit *unit;
    struct unit_source *source;
    const void *last_entry;
};

bool is_live_code(const struct function_map *functions, uint64_t address) {
    return address > 1 && function_map_find(functions, address);
}

bool add_code_ranges(struct unit_source *source, Dwarf_Die *die, struct interval_map *map, uint32_t value) {
    size_t count_before = map->intervals.count;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
        if (is_live_code(source->functions, start))
            interval_map_add(map, start, end, value);
        else if (start == 0 && source->functions->ranges.count > 0 && end > source->functions->ranges.items[0].start)
            source->discarded_code_reaches_live = true;
    }
    if (next < 0)
        damage_note(source->damage, "%s", dwarf_errmsg(-1));
    return map->intervals.count > count_before;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool is_fortran(Dwarf_Die *unit_die) {
    enum { LANGUAGE_FORTRAN18 = 0x2d, LANGUAGE_FORTRAN23 = 0x39 }; /* which older headers lack */
    int language = dwarf_srclang(unit_die);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
           language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08 || language == LANGUAGE_FORTRAN18 ||
           language == LANGUAGE_FORTRAN23;
}

static bool may_hold_code(int tag) {
    switch (tag) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return true;
    default:
        return false;
    }
}

/* Returns the scope that the entry's children are in. */
static uint32_t visit_entry(struct walk *walk, Dwarf_Die *die, int tag, uint32_t around) {
    struct unit *unit = walk->unit;
    if (tag == DW_TAG_subprogram) {
        around = NO_SCOPE;
        if (unit->is_fortran && dwarf_hasattr_integrate(die, DW_AT_main_subprogram))
            unit->main_program = text_attribute(die, DW_AT_name);
    } else if (tag != DW_TAG_inlined_subroutine || around == NO_SCOPE) {
        return around;
    }
    if (!add_code_ranges(walk->source, die, &unit->scopes_by_address, (uint32_t)unit->scopes.count))
        return around;
    return (uint32_t)array_push(&unit->scopes, (struct scope){.die = *die, .caller = around});
}

/* False if the tree is damaged. Entries must come in order, or bad sibling links could make the walk endless. */
static bool walk_children(struct walk *walk, Dwarf_Die *parent, uint32_t around, unsigned depth) {
    Dwarf_Die die;
    int status = dwarf_child(parent, &die);
    for (; status == 0; status = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_invalid || (const void *)die.addr <= walk->last_entry || depth > MAX_NESTING)
            return false;
        walk->last_entry = die.addr;
        if (may_hold_code(tag) && !walk_children(walk, &die, visit_entry(walk, &die, tag, around), depth + 1))
            return false;
    }
    return status > 0;
}

/* A .dwo file that is missing is no damage. One that is there, and that libdw refuses, is. */
static void check_refused_split_file(const struct unit *unit, Dwarf_Die *skeleton, struct damage *damage) {
    const char *name = text_attribute(skeleton, DW_AT_dwo_name);
    if (!name)
        name = text_attribute(skeleton, DW_AT_GNU_dwo_name);
    if (!name)
        return;
    CLEANUP_FREE char *path =
        *name == '/' || !unit->directory ? must_strdup(name) : must_asprintf("%s/%s", unit->directory, name);
    if (access(path, R_OK) == 0)
        damage_note(damage, "%s is damaged or from another build", path);
}

static void read_lines(struct unit_source *source, struct unit *unit, Dwarf_Die *die) {
    if (!dwarf_hasattr(die, DW_AT_stmt_list))
        return;
    if (source->discarded_code_reaches_live && !source->has_moved_discarded_lines) {
        move_discarded_lines(source->file);
        source->has_moved_discarded_lines = true;
    }
    if (dwarf_getsrclines(die, &unit->rows, &unit->row_count) != 0 || dwarf_getsrcfiles(die, &unit->files, NULL) != 0) {
        damage_note(source->damage, "a line table cannot be read: %s", dwarf_errmsg(-1));
        unit->row_count = 0;
    }
}

struct unit *unit_create(struct unit_source *source, Dwarf_Off offset) {
    struct unit *unit = must_calloc(1, sizeof *unit);
    Dwarf_Die die;
    Dwarf_Die split;
    uint8_t type = 0;
    if (!dwarf_offdie(source->dwarf, offset, &die) ||
        dwarf_cu_info(die.cu, NULL, &type, &die, &split, NULL, NULL, NULL) != 0 ||
        (type != DW_UT_compile && type != DW_UT_skeleton) || dwarf_tag(&die) == DW_TAG_invalid) {
        damage_note(source->damage, "a unit's header cannot be read");
        return unit;
    }
    unit->directory = text_attribute(&die, DW_AT_comp_dir);
    bool is_split = type == DW_UT_skeleton && split.addr;
    if (type == DW_UT_skeleton && !is_split)
        check_refused_split_file(unit, &die, source->damage);
    Dwarf_Die *root = is_split ? &split : &die;
    unit->is_fortran = is_fortran(root);

    struct walk walk = {.unit = unit, .source = source, .last_entry = root->addr};
    if (!walk_children(&walk, root, NO_SCOPE, 0))
        damage_note(source->damage, "a unit's entries cannot be read");
    read_lines(source, unit, &die);
    interval_map_build(&unit->scopes_by_address);
    array_deinit(&unit->scopes_by_address.intervals);
    return unit;
}

void unit_destroy(struct unit *unit) {
    if (!unit)
        return;
    array_deinit(&unit->scopes);
    interval_map_deinit(&unit->scopes_by_address);
    free(unit);
}

uint64_t unit_row_address(const struct unit *unit, size_t row) {
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(unit->rows, row), &address);
    return address;
}

struct source_place unit_row_place(const struct unit *unit, size_t row) {
    Dwarf_Line *entry = dwarf_onesrcline(unit->rows, row);
    bool is_past_code = false;
    int line = 0;
    if (dwarf_lineendsequence(entry, &is_past_code) != 0 || is_past_code || dwarf_lineno(entry, &line) != 0)
        return (struct source_place){0};
    return (struct source_place){unit->directory, dwarf_linesrc(entry, NULL, NULL), line > 0 ? (uint32_t)line : 0};
}

/* The last row at or before the address rules. */
struct source_place unit_place_at(struct unit *unit, uint64_t address) {
    if (unit->row_count == 0 || address < unit_row_address(unit, 0))
        return (struct source_place){0};
    size_t low = unit_row_address(unit, unit->last_row) <= address ? unit->last_row : 0;
    size_t high = low + NEARBY_ROWS;
    if (high >= unit->row_count || unit_row_address(unit, high) <= address)
        high = unit->row_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (unit_row_address(unit, middle) <= address)
            low = middle;
        else
            high = middle;
    }
    unit->last_row = low;
    return unit_row_place(unit, low);
}

uint32_t unit_scope_at(struct unit *unit, uint64_t address) {
    return interval_map_get(&unit->scopes_by_address, address);
}

uint32_t unit_body_at(struct unit *unit, uint64_t address) {
    uint32_t scope = unit_scope_at(unit, address);
    while (scope != NO_SCOPE && unit->scopes.items[scope].caller != NO_SCOPE)
        scope = unit->scopes.items[scope].caller;
    return scope;
}

/* A file's number counts in the unit that holds the attribute, which after dwz or link-time optimisation is another.
 * dwarf_decl_file knows that, but takes DWARF 5's file 0 for none, and fails in split units. */
static struct source_place place_in_attributes(const struct unit *unit, uint32_t scope, unsigned file_name,
                                               unsigned line_name) {
    Dwarf_Die *die = &unit->scopes.items[scope].die;
    struct source_place place = {.directory = unit->directory};
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    if (dwarf_formudata(dwarf_attr_integrate(die, line_name, &attribute), &number) == 0)
        place.line = (uint32_t)number;
    Dwarf_Die holder;
    Dwarf_Half version = 0;
    if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &holder, &version, NULL, NULL, NULL, NULL, NULL) || (number == 0 && version < 5))
        return place;
    Dwarf_Files *files = unit->files;
    if (attribute.cu != die->cu) {
        if (dwarf_getsrcfiles(&holder, &files, NULL) != 0)
            return place;
        const char *directory = text_attribute(&holder, DW_AT_comp_dir);
        place.directory = directory ? directory : unit->directory;
    }
    place.file = dwarf_filesrc(files, number, NULL, NULL);
    return place;
}

struct source_place unit_declaration_place(const struct unit *unit, uint32_t scope) {
    return place_in_attributes(unit, scope, DW_AT_decl_file, DW_AT_decl_line);
}

struct source_place unit_call_place(const struct unit *unit, uint32_t scope) {
    return place_in_attributes(unit, scope, DW_AT_call_file, DW_AT_call_line);
}

const char *unit_scope_name(const struct unit *unit, uint32_t scope) {
    return text_attribute(&unit->scopes.items[scope].die, DW_AT_name);
}

const char *unit_scope_symbol(const struct unit *unit, uint32_t scope) {
    Dwarf_Die *die = &unit->scopes.items[scope].die;
    const char *symbol = text_attribute(die, DW_AT_linkage_name);
    if (!symbol)
        symbol = text_attribute(die, DW_AT_MIPS_linkage_name);
    return symbol ? symbol : unit_scope_name(unit, scope);
}

/* Link-time optimisation mixes languages in one unit, whose entries refer to those of the first compilation. */
bool unit_scope_is_fortran(const struct unit *unit, uint32_t scope) {
    Dwarf_Attribute name;
    Dwarf_Die holder;
    if (dwarf_attr_integrate(&unit->scopes.items[scope].die, DW_AT_name, &name) &&
        dwarf_cu_die(name.cu, &holder, NULL, NULL, NULL, NULL, NULL, NULL) && dwarf_hasattr(&holder, DW_AT_language))
        return is_fortran(&holder);
    return unit->is_fortran;
}

/* libdw has already joined the compile directory to some names. A relative one, as distributions have, shows. */
char *source_place_path(struct source_place place) {
    size_t length = place.directory ? strlen(place.directory) : 0;
    bool is_joined = length == 0 || *place.file == '/' ||
                     (strncmp(place.file, place.directory, length) == 0 && place.file[length] == '/');
    char *path = is_joined ? must_strdup(place.file) : must_asprintf("%s/%s", place.directory, place.file);
    /* `..` stays: what it means depends on symbolic links. */
    for (char *dot = strstr(path, "/./"); dot; dot = strstr(dot, "/./"))
        memmove(dot, dot + 2, strlen(dot + 2) + 1);
    return path;
}
