#include "collect/openmp/shapes.h"

#include <fnmatch.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "collect/openmp/call_sites_x86_64.h"
#include "profile/builder.h"

enum role { ROLE_PROGRAM, ROLE_RUNTIME, ROLE_SYSTEM, ROLE_KERNEL };

struct known_function {
    enum role role;
    const struct openmp_activity *entry; /* NULL unless it is one of the runtime's */
};

/* A call site, in the profile's terms. */
struct located_call {
    struct call_site site;
    location_id body, jump;
};

struct shape_reader {
    struct profile *profile;
    struct stack_namer *namer;
    ARRAY(struct known_function) functions;
    bool has_met_runtime;
    ARRAY(struct call_sites *) sites; /* by object */
    struct map calls_by_location;
    ARRAY(struct located_call) calls;
    location_list stack; /* outermost first */
    struct shape shape;
};

struct shape_reader *shape_reader_create(struct profile *profile, struct stack_namer *namer) {
    struct shape_reader *reader = must_calloc(1, sizeof *reader);
    reader->profile = profile;
    reader->namer = namer;
    return reader;
}

void shape_reader_destroy(struct shape_reader *reader) {
    array_for_each (sites, &reader->sites)
        call_sites_destroy(*sites);
    array_deinit(&reader->sites);
    array_deinit(&reader->functions);
    map_deinit(&reader->calls_by_location);
    array_deinit(&reader->calls);
    array_deinit(&reader->stack);
    array_deinit(&reader->shape.frames);
    array_deinit(&reader->shape.kernel);
    array_deinit(&reader->shape.regions);
    free(reader);
}

static enum role find_role(const struct profile *profile, const struct function *function) {
    static const char system_objects[] = "@(\\[vdso]|lib@(c|pthread|?san)[.-]*)";
    static const char static_thread_starts[] = "@(*(_)clone?(3)|start_thread)";
    const char *path = profile_text(profile, profile->objects.items[function->object].path);
    const char *symbol = profile_text(profile, function->symbol);
    if (strcmp(path, "[kernel]") == 0)
        return ROLE_KERNEL;
    if (is_openmp_library(path) || is_openmp_symbol(symbol))
        return ROLE_RUNTIME;
    return fnmatch(system_objects, basename(path), FNM_EXTMATCH) == 0 ||
                   fnmatch(static_thread_starts, symbol, FNM_EXTMATCH) == 0
               ? ROLE_SYSTEM
               : ROLE_PROGRAM;
}

bool shape_reader_has_met_runtime(struct shape_reader *reader) {
    const struct profile *profile = reader->profile;
    while (reader->functions.count < profile->functions.count) {
        const struct function *function = &profile->functions.items[reader->functions.count];
        enum role role = find_role(profile, function);
        array_push(&reader->functions,
                   (struct known_function){role, role == ROLE_RUNTIME
                                                     ? openmp_entry_named(profile_text(profile, function->symbol))
                                                     : NULL});
        reader->has_met_runtime |= role == ROLE_RUNTIME;
    }
    return reader->has_met_runtime;
}

bool is_outlined_function(const struct profile *profile, function_id function) {
    const char *symbol = profile_text(profile, profile->functions.items[function].symbol);
    return strstr(symbol, "._omp_fn.") || strstr(symbol, ".omp_") || strstr(symbol, "..omp_par");
}

static function_id function_id_at(const struct shape_reader *reader, size_t depth) {
    return reader->profile->locations.items[reader->stack.items[depth]].function;
}

static const struct function *function_at(const struct shape_reader *reader, size_t depth) {
    return &reader->profile->functions.items[function_id_at(reader, depth)];
}

static const char *symbol_at(const struct shape_reader *reader, size_t depth) {
    return profile_text(reader->profile, function_at(reader, depth)->symbol);
}

static enum role role_at(const struct shape_reader *reader, size_t depth) {
    return reader->functions.items[function_id_at(reader, depth)].role;
}

static struct located_call call_at(struct shape_reader *reader, size_t depth) {
    location_id location = reader->stack.items[depth];
    uint32_t index = map_get_or_set(&reader->calls_by_location, location, (uint32_t)reader->calls.count);
    if (index < reader->calls.count)
        return reader->calls.items[index];
    object_id object = function_at(reader, depth)->object;
    const struct binary *binary = stack_namer_binary(reader->namer, object);
    array_resize(&reader->sites, reader->profile->objects.count);
    if (binary && !reader->sites.items[object])
        reader->sites.items[object] = call_sites_create(binary);
    struct located_call call = {0};
    if (reader->sites.items[object])
        call.site = call_sites_find(reader->sites.items[object], reader->profile->locations.items[location].address);
    call.body = call.site.body ? stack_namer_locate_in(reader->namer, object, call.site.body) : 0;
    call.jump = call.site.jump ? stack_namer_locate_in(reader->namer, object, call.site.jump) : 0;
    array_push(&reader->calls, call);
    return call;
}

/* The runtime calls the program through a pointer, and the C library by name. */
static bool is_called_back(struct shape_reader *reader, size_t depth) {
    enum role role = role_at(reader, depth);
    if (role == ROLE_RUNTIME || role == ROLE_KERNEL || role_at(reader, depth - 1) != ROLE_RUNTIME)
        return false;
    if (is_outlined_function(reader->profile, function_id_at(reader, depth)))
        return true;
    struct call_site site = call_at(reader, depth - 1).site;
    return site.is_known ? site.is_through_pointer : role == ROLE_PROGRAM;
}

/* Frames of the runtime and of what it calls for itself, up to the next of the program's or the end of the stack. */
struct stay {
    size_t first, end;
    struct located_call entry;
    bool starts_worker;
};

static bool is_only_thread_start(const struct shape_reader *reader, size_t end) {
    for (size_t depth = 0; depth < end; depth++)
        if (role_at(reader, depth) != ROLE_SYSTEM)
            return false;
    return end > 0;
}

static struct stay read_stay(struct shape_reader *reader, size_t first) {
    struct stay stay = {.first = first, .end = first + 1};
    while (stay.end < reader->stack.count && !is_called_back(reader, stay.end))
        stay.end++;
    if (first > 0)
        stay.entry = call_at(reader, first - 1);
    if (stay.entry.site.activity && stay.entry.site.activity != &openmp_unknown)
        return stay;
    const struct openmp_activity *visible = reader->functions.items[function_id_at(reader, first)].entry;
    stay.starts_worker = !visible && is_only_thread_start(reader, first);
    stay.entry.site.activity = visible ?: stay.starts_worker ? &openmp_joining : &openmp_unknown;
    return stay;
}

/* libgomp calls a body straight from its entry point or its thread function, and libomp from a trampoline. */
static bool calls_region_body(const struct shape_reader *reader, struct stay stay) {
    if (stay.end == reader->stack.count)
        return false;
    bool has_trampoline = false;
    for (size_t depth = stay.end; depth-- > stay.first && depth + 2 >= stay.end;)
        has_trampoline |= strcmp(symbol_at(reader, depth), "__kmp_invoke_microtask") == 0;
    return has_trampoline || stay.end == stay.first + 1;
}

static void open_region(struct shape_reader *reader, struct stay stay) {
    struct shape *shape = &reader->shape;
    bool is_in_body = calls_region_body(reader, stay);
    location_id next = is_in_body ? reader->stack.items[stay.end] : 0;
    const struct location *locations = reader->profile->locations.items;
    bool shows_body = next && (locations[next].function == locations[stay.entry.body].function ||
                               is_outlined_function(reader->profile, locations[next].function));
    location_id opener = shape->frames.count ? shape->frames.items[shape->frames.count - 1] : 0;
    /* Where the call does not tell the body, the master shows it in most samples, and they tell it for the rest. */
    struct located_call *call =
        stay.first ? &reader->calls.items[map_get(&reader->calls_by_location, reader->stack.items[stay.first - 1])]
                   : &stay.entry;
    if (next && (!call->body || (shows_body && locations[call->body].function != locations[next].function))) {
        call->body = next;
        shows_body = true;
    }
    array_push(&shape->regions, (struct opened_region){shape->frames.count, call->body ?: opener});
    if (call->body && !shows_body)
        array_push(&shape->frames, call->body);
}

static void end_in_runtime(struct shape_reader *reader, struct stay stay) {
    struct shape *shape = &reader->shape;
    shape->activity = stay.entry.site.activity;
    shape->runtime = function_at(reader, stay.first)->object;
    bool is_yielding = false;
    for (size_t depth = stay.first; depth < stay.end; depth++) {
        enum role role = role_at(reader, depth);
        if (role == ROLE_KERNEL)
            array_push(&shape->kernel, reader->stack.items[depth]);
        is_yielding |= role != ROLE_RUNTIME && strstr(symbol_at(reader, depth), "sched_yield");
        shape->is_calling_system |= role != ROLE_RUNTIME;
    }
    shape->is_calling_system &= !is_yielding;
}

static void add_frames(struct shape_reader *reader, size_t first, size_t end) {
    for (size_t depth = first; depth < end; depth++)
        array_push(&reader->shape.frames, reader->stack.items[depth]);
}

static void take_stay(struct shape_reader *reader, struct stay stay) {
    struct shape *shape = &reader->shape;
    if (!stay.entry.site.activity->name) {
        add_frames(reader, stay.first, stay.end);
        return;
    }
    if (stay.entry.jump)
        array_push(&shape->frames, stay.entry.jump);
    if (stay.starts_worker) {
        shape->is_worker = true;
        shape->frames.count = 0;
        shape->starts_in_region = calls_region_body(reader, stay);
    } else if (stay.entry.site.activity == &openmp_joining) {
        open_region(reader, stay);
    }
    if (stay.end == reader->stack.count)
        end_in_runtime(reader, stay);
}

static void load_stack(struct shape_reader *reader, node_id node) {
    const struct stack_node *nodes = reader->profile->nodes.items;
    size_t depth = 0;
    for (node_id above = node; above; above = nodes[above].parent)
        depth++;
    array_resize(&reader->stack, depth);
    for (; node; node = nodes[node].parent)
        reader->stack.items[--depth] = nodes[node].location;
}

const struct shape *shape_reader_read(struct shape_reader *reader, node_id node) {
    struct shape *shape = &reader->shape;
    *shape = (struct shape){shape->frames, shape->kernel, .regions = shape->regions};
    shape->frames.count = shape->kernel.count = shape->regions.count = 0;
    shape_reader_has_met_runtime(reader);
    load_stack(reader, node);
    for (size_t depth = 0; depth < reader->stack.count;) {
        if (role_at(reader, depth) != ROLE_RUNTIME) {
            array_push(&shape->frames, reader->stack.items[depth++]);
            continue;
        }
        struct stay stay = read_stay(reader, depth);
        take_stay(reader, stay);
        depth = stay.end;
    }
    return shape;
}
