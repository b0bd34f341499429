#include "resolve/locator.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "profile/builder.h"
#include "resolve/clang_openmp.h"
#include "resolve/names.h"

void locator_init(struct locator *locator, struct profile *profile, const struct elf_file *file,
                  const struct function_map *functions, object_id object) {
    *locator = (struct locator){.profile = profile,
                                .file = file,
                                .functions = functions,
                                .object_name = basename(file->path),
                                .object = object,
                                .function_ids = must_calloc(functions->functions.count, sizeof(function_id))};
}

void locator_deinit(struct locator *locator) {
    free(locator->function_ids);
    map_deinit(&locator->files_by_text);
    map_deinit(&locator->inlined_by_origin);
}

static string_id add_file(struct locator *locator, struct source_place place) {
    if (!place.file)
        return 0;
    string_id id = map_get(&locator->files_by_text, (uintptr_t)place.file);
    if (id == MAP_MISSING) {
        CLEANUP_FREE char *path = source_place_path(place);
        id = profile_string(locator->profile, path);
        map_set(&locator->files_by_text, (uintptr_t)place.file, id);
    }
    return id;
}

static struct name_hints hints_from(const struct unit *unit, uint32_t scope) {
    if (!unit)
        return (struct name_hints){0};
    if (scope == NO_SCOPE)
        return (struct name_hints){.is_fortran = unit->is_fortran, .main_program = unit->main_program};
    return (struct name_hints){unit_scope_is_fortran(unit, scope), unit_scope_name(unit, scope), unit->main_program};
}

static char *function_name(const struct locator *locator, uint32_t index, const char *symbol, struct unit *unit,
                           uint32_t body) {
    const struct code_function *code = &locator->functions->functions.items[index];
    if (index == FUNCTION_OUTSIDE_CODE)
        return must_asprintf("%s [outside its code]", locator->object_name);
    if (code->is_plt)
        return must_asprintf("%s [%s]", locator->object_name, symbol);
    if (!*symbol)
        return must_asprintf("%s+0x%" PRIx64, locator->object_name, code->entry);
    char *outlined =
        body != NO_SCOPE && is_clang_outlined(symbol) ? clang_outlined_name(unit, locator->file, body) : NULL;
    if (outlined)
        return outlined;
    CLEANUP_FREE char *name = source_name(symbol, hints_from(unit, body));
    return code->is_ifunc_resolver ? must_asprintf("%s [ifunc resolver]", name) : TAKE(name);
}

static function_id intern_function(struct locator *locator, struct function function, const char *name,
                                   const char *symbol, struct source_place place) {
    function.object = locator->object;
    function.name = profile_string(locator->profile, name);
    function.symbol = profile_string(locator->profile, symbol);
    function.file = add_file(locator, place);
    function.line = place.line;
    return profile_intern_function(locator->profile, function);
}

static function_id add_function(struct locator *locator, uint32_t index) {
    const struct code_function *code = &locator->functions->functions.items[index];
    bool may_have_source = locator->debug_info && index != FUNCTION_OUTSIDE_CODE && !code->is_plt;
    struct unit *unit = may_have_source ? debug_info_unit_at(locator->debug_info, code->entry) : NULL;
    uint32_t body = unit ? unit_body_at(unit, code->entry) : NO_SCOPE;

    struct source_place place = body != NO_SCOPE ? unit_declaration_place(unit, body) : (struct source_place){0};
    if (unit && (!place.file || !place.line))
        place = unit_place_at(unit, code->entry);
    const char *symbol = function_map_symbol(locator->functions, index);
    if (!*symbol && body != NO_SCOPE && unit_scope_symbol(unit, body))
        symbol = unit_scope_symbol(unit, body);
    CLEANUP_FREE char *name = function_name(locator, index, symbol, unit, body);
    return intern_function(locator, (struct function){.address = code->entry, .size = code->size}, name,
                           code->is_plt ? "" : symbol, place);
}

/* The copies of an inlined function share one abstract entry, so it is demangled once. */
static function_id add_inlined_function(struct locator *locator, const struct unit *unit, uint32_t scope) {
    Dwarf_Die origin = unit->scopes.items[scope].die;
    Dwarf_Attribute attribute;
    dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &attribute), &origin);
    function_id id = map_get(&locator->inlined_by_origin, (uintptr_t)origin.addr);
    if (id != MAP_MISSING)
        return id;
    const char *symbol = unit_scope_symbol(unit, scope);
    CLEANUP_FREE char *name = symbol ? source_name(symbol, hints_from(unit, scope)) : must_strdup("[inlined]");
    id = intern_function(locator, (struct function){0}, name, symbol, unit_declaration_place(unit, scope));
    map_set(&locator->inlined_by_origin, (uintptr_t)origin.addr, id);
    return id;
}

static inline_id add_inline_chain(struct locator *locator, struct unit *unit, uint32_t index) {
    if (index == NO_SCOPE || unit->scopes.items[index].caller == NO_SCOPE)
        return 0;
    struct scope *scope = &unit->scopes.items[index];
    if (scope->frame)
        return scope->frame;
    inline_id parent = add_inline_chain(locator, unit, scope->caller);
    /* Clang wraps a region's body in a function of its own making, which is no call in the source. */
    if (is_clang_outlined(unit_scope_symbol(unit, index)))
        return parent;
    struct source_place call = unit_call_place(unit, index);
    struct inline_frame frame = {.parent = parent, .call_line = call.line, .call_file = add_file(locator, call)};
    frame.function = add_inlined_function(locator, unit, index);
    scope->frame = profile_intern_inline_frame(locator->profile, frame);
    return scope->frame;
}

location_id locator_add(struct locator *locator, uint64_t address) {
    const struct code_range *range = locator->last_range;
    if (!range || address < range->start || address >= range->end)
        range = locator->last_range = function_map_find(locator->functions, address);
    uint32_t index = range ? range->function : FUNCTION_OUTSIDE_CODE;
    if (!locator->function_ids[index])
        locator->function_ids[index] = add_function(locator, index);

    struct location location = {.address = address, .function = locator->function_ids[index]};
    bool may_have_source = locator->debug_info && range && !range->is_plt;
    struct unit *unit = may_have_source ? debug_info_unit_at(locator->debug_info, address) : NULL;
    if (unit) {
        struct source_place place = unit_place_at(unit, address);
        location.file = add_file(locator, place);
        location.line = place.line;
        location.inlined = add_inline_chain(locator, unit, unit_scope_at(unit, address));
    }
    return profile_add_location(locator->profile, location);
}
