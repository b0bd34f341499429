#include "analyse/mpi_calls.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Whether the function is MPI's. Its C, profiling and Fortran names all become the C one, which the caller frees. */
static char *mpi_name(const struct profile *profile, const struct function *function) {
    const char *name = profile_text(profile, function->name);
    bool is_in_library =
        starts_with(basename(profile_text(profile, profile->objects.items[function->object].path)), "libmpi");
    name += tolower((unsigned char)*name) == 'p';
    /* A program may well have an mpi_setup of its own. */
    if (!starts_with(name, "MPI_") && !(is_in_library && starts_with(name, "mpi_")))
        return is_in_library ? must_strdup("[MPI, call unknown]") : NULL;
    char *usual = must_asprintf("MPI_%s", name + strlen("MPI_")), *word = usual + strlen("MPI_");
    char *end = strstr(word, "_f08") ?: strchr(word, '\0');
    while (end > word && end[-1] == '_')
        end--;
    *end = '\0';
    *word = (char)toupper((unsigned char)*word);
    return usual;
}

void mpi_calls_init(struct mpi_calls *calls, const struct profile *profile) {
    *calls = (struct mpi_calls){.of_function = must_calloc(profile->functions.count, sizeof *calls->of_function)};
    for (function_id id = 0; id < profile->functions.count; id++) {
        CLEANUP_FREE char *name = mpi_name(profile, &profile->functions.items[id]);
        calls->of_function[id] = name ? interner_add(&calls->names, name, strlen(name)) + 1 : 0;
    }
}

void mpi_calls_deinit(struct mpi_calls *calls) {
    interner_deinit(&calls->names);
    free(calls->of_function);
}
