#include "analyse/ranks.h"

#include <ctype.h>
#include <string.h>

#include "analyse/stacks.h"
#include "base/map.h"
#include "base/memory.h"

struct share {
    uint32_t id, rank;
    int64_t cost;
};

struct shares {
    struct map by_key;
    ARRAY(struct share) list;
};

static void shares_deinit(struct shares *shares) {
    map_deinit(&shares->by_key);
    array_deinit(&shares->list);
}

static void add_share(struct shares *shares, const struct profile *profile, thread_id thread, uint32_t id,
                      int64_t cost) {
    const struct process *process = &profile->processes.items[profile->threads.items[thread].process];
    if (!process->has_rank || !cost_or_zero(cost))
        return;
    uint32_t index = map_get_or_set(&shares->by_key, map_pair_key(id, process->rank), (uint32_t)shares->list.count);
    if (index == shares->list.count)
        array_push(&shares->list, (struct share){id, process->rank, 0});
    shares->list.items[index].cost += cost;
}

static int compare_spreads(const void *left_item, const void *right_item) {
    const struct spread *left = left_item, *right = right_item;
    return COMPARE(right->most, left->most) ?: COMPARE(left->id, right->id);
}

static spread_list spread_out(const struct shares *shares, size_t rank_count) {
    CLEANUP_MAP struct map by_id = {0};
    spread_list spreads = {0};
    array_for_each (share, &shares->list) {
        uint32_t index = map_get_or_set(&by_id, share->id, (uint32_t)spreads.count);
        if (index >= spreads.count)
            array_push(&spreads, (struct spread){share->id, .least = INT64_MAX, .most = INT64_MIN});
        struct spread *spread = &spreads.items[index];
        if (share->cost > spread->most || (share->cost == spread->most && share->rank < spread->slowest_rank)) {
            spread->most = share->cost;
            spread->slowest_rank = share->rank;
        }
        spread->least = share->cost < spread->least ? share->cost : spread->least;
        spread->sum += share->cost;
        spread->ranks++;
    }
    array_for_each (spread, &spreads)
        if (spread->ranks < rank_count && spread->least > 0)
            spread->least = 0;
    if (spreads.count)
        qsort(spreads.items, spreads.count, sizeof *spreads.items, compare_spreads);
    return spreads;
}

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

/* By function: the index of its MPI name plus 1, or 0. */
static uint32_t *name_mpi_functions(struct ranks *ranks, const struct profile *profile) {
    uint32_t *names = must_calloc(profile->functions.count, sizeof *names);
    for (function_id id = 0; id < profile->functions.count; id++) {
        CLEANUP_FREE char *name = mpi_name(profile, &profile->functions.items[id]);
        names[id] = name ? interner_add(&ranks->mpi_names, name, strlen(name)) + 1 : 0;
    }
    return names;
}

static void add_samples(struct shares *selves, struct shares *in_mpi, const struct profile *profile, event_id event,
                        const uint32_t *names) {
    CLEANUP_FREE uint32_t *outermost = must_calloc(profile->nodes.count, sizeof *outermost);
    for (node_id node = 1; node < profile->nodes.count; node++)
        outermost[node] = outermost[profile->nodes.items[node].parent] ?: names[node_function(profile, node)];
    array_for_each (sample, &profile->samples) {
        int64_t cost = cost_at(&profile->sample_costs, event, (size_t)(sample - profile->samples.items));
        add_share(selves, profile, sample->thread, node_function(profile, sample->node), cost);
        if (outermost[sample->node])
            add_share(in_mpi, profile, sample->thread, outermost[sample->node] - 1, cost);
    }
}

static void add_graph(struct shares *selves, struct shares *in_mpi, const struct profile *profile, event_id event,
                      const uint32_t *names) {
    const struct location *locations = profile->locations.items;
    array_for_each (self, &profile->selves)
        add_share(selves, profile, self->thread, locations[self->location].function,
                  cost_at(&profile->self_costs, event, (size_t)(self - profile->selves.items)));
    array_for_each (call, &profile->calls) {
        uint32_t name = names[locations[call->target].function];
        if (name && !names[locations[call->site].function])
            add_share(in_mpi, profile, call->thread, name - 1,
                      cost_at(&profile->call_costs, event, (size_t)(call - profile->calls.items)));
    }
}

static int compare_numbers(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void ranks_init(struct ranks *ranks, const struct profile *profile, event_id event) {
    *ranks = (struct ranks){0};
    CLEANUP_MAP struct map run_by_rank = {0};
    array_for_each (process, &profile->processes) {
        if (!process->has_rank)
            continue;
        if (map_get(&run_by_rank, process->rank) == MAP_MISSING)
            array_push(&ranks->numbers, process->rank);
        ranks->has_repeats |= map_get_or_set(&run_by_rank, process->rank, process->run) != process->run;
        ranks->job_size = process->rank_count > ranks->job_size ? process->rank_count : ranks->job_size;
    }
    if (!ranks->numbers.count)
        return;
    qsort(ranks->numbers.items, ranks->numbers.count, sizeof *ranks->numbers.items, compare_numbers);

    CLEANUP_FREE uint32_t *names = name_mpi_functions(ranks, profile);
    CLEANUP(shares_deinit) struct shares selves = {0};
    CLEANUP(shares_deinit) struct shares in_mpi = {0};
    add_samples(&selves, &in_mpi, profile, event, names);
    add_graph(&selves, &in_mpi, profile, event, names);
    ranks->functions = spread_out(&selves, ranks->numbers.count);
    ranks->mpi_calls = spread_out(&in_mpi, ranks->numbers.count);
}

void ranks_deinit(struct ranks *ranks) {
    array_deinit(&ranks->numbers);
    array_deinit(&ranks->functions);
    array_deinit(&ranks->mpi_calls);
    interner_deinit(&ranks->mpi_names);
}

char *ranks_describe_missing(const struct ranks *ranks) {
    char *text = NULL;
    uint32_t next = 0;
    for (size_t i = 0; i <= ranks->numbers.count; i++) {
        uint32_t end = i < ranks->numbers.count ? ranks->numbers.items[i] : ranks->job_size;
        if (end > next) {
            CLEANUP_FREE char *before = text;
            CLEANUP_FREE char *gap =
                end == next + 1 ? must_asprintf("%u", next) : must_asprintf("%u-%u", next, end - 1);
            text = must_asprintf("%s%s%s", before ?: "", before ? ", " : "", gap);
        }
        next = end + 1;
    }
    return text;
}
