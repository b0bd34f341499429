#include "analyse/mpi_calls.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"

static const char UNKNOWN_CALL[] = "[MPI, call unknown]";

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* A program may well have an mpi_setup of its own, so Fortran's names count only in MPI's libraries. Open MPI's Fortran
 * names are aliases of ompi_*_f, and MPICH's pmpir_* are the profiling names of mpi_f08. */
static bool is_call(const char *name, bool is_in_library) {
    return matches("?(P)MPI_*", name) || (is_in_library && matches("@(?(p)mpi_*|ompi_*_f|pmpir_*_f08*)", name));
}

/* The caller frees it. */
static char *name_in_c(const char *name) {
    char *usual = must_asprintf("MPI%s", strchr(name, '_')), *word = usual + strlen("MPI_");
    for (char *at = word; *at; at++)
        *at = (char)(at == word ? toupper((unsigned char)*at) : tolower((unsigned char)*at));
    for (char *at = word; (at = strchr(at, '_')); at++)
        if (matches("?(_f?(08?(ts)?(_large)))*(_)", at)) {
            *at = '\0';
            break;
        }
    return usual;
}

static uint32_t number_of(struct mpi_calls *calls, const char *name) {
    return interner_add(&calls->names, name, strlen(name)) + 1;
}

static void name_functions(struct mpi_calls *calls, const struct profile *profile) {
    CLEANUP_FREE bool *is_library = must_calloc(profile->objects.count, sizeof *is_library);
    for (object_id id = 0; id < profile->objects.count; id++)
        is_library[id] =
            matches("libmpi@([._-]|ch|fort|cxx)*", basename(profile_text(profile, profile->objects.items[id].path)));
    for (function_id id = 0; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        const char *name = profile_text(profile, function->name);
        CLEANUP_FREE char *usual = is_call(name, is_library[function->object]) ? name_in_c(name) : NULL;
        if (usual || is_library[function->object])
            calls->of_function[id] = number_of(calls, usual ?: UNKNOWN_CALL);
    }
}

struct link {
    function_id caller, callee;
};

typedef ARRAY(struct link) link_list;

static link_list distinct_links(const struct profile *profile) {
    CLEANUP_MAP struct map seen = {0};
    link_list links = {0};
    array_for_each (call, &profile->calls) {
        struct link link = {profile->locations.items[call->site].function,
                            profile->locations.items[call->target].function};
        if (map_get_or_set(&seen, map_pair_key(link.caller, link.callee), (uint32_t)links.count) == links.count)
            array_push(&links, link);
    }
    return links;
}

/* Marks all that the marked functions lead to, short of MPI's own. */
static void mark_callees(bool *marked, const link_list *links, const struct mpi_calls *calls) {
    for (bool grew = true; grew;) {
        grew = false;
        array_for_each (link, links)
            if (marked[link->caller] && !marked[link->callee] && !calls->of_function[link->callee])
                grew = marked[link->callee] = true;
    }
}

/* MPI calls its transport libraries, which call it back. A graph has no stacks to show that such a call is inside
 * another, so what is reached only through MPI is taken to be MPI's. */
static void adopt_helpers(struct mpi_calls *calls, const struct profile *profile) {
    size_t count = profile->functions.count;
    CLEANUP_ARRAY link_list links = distinct_links(profile);
    CLEANUP_FREE bool *inside = must_calloc(count, sizeof *inside);
    CLEANUP_FREE bool *outside = must_calloc(count, sizeof *outside);
    for (function_id id = 0; id < count; id++)
        inside[id] = calls->of_function[id];
    mark_callees(inside, &links, calls);
    for (function_id id = 0; id < count; id++)
        outside[id] = !inside[id];
    mark_callees(outside, &links, calls);
    for (function_id id = 0; id < count; id++)
        if (!outside[id] && !calls->of_function[id])
            calls->of_function[id] = number_of(calls, UNKNOWN_CALL);
}

void mpi_calls_init(struct mpi_calls *calls, const struct profile *profile) {
    *calls = (struct mpi_calls){.of_function = must_calloc(profile->functions.count, sizeof *calls->of_function)};
    name_functions(calls, profile);
    if (calls->names.entries.count)
        adopt_helpers(calls, profile);
}

void mpi_calls_deinit(struct mpi_calls *calls) {
    interner_deinit(&calls->names);
    free(calls->of_function);
}
