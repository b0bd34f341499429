#include "analyse/ranks.h"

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
    array_sort(&spreads, compare_spreads);
    return spreads;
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

void ranks_init(struct ranks *ranks, const struct profile *profile, event_id event) {
    *ranks = (struct ranks){0};
    job_init(&ranks->job, profile);
    mpi_calls_init(&ranks->mpi, profile);
    CLEANUP(shares_deinit) struct shares selves = {0};
    CLEANUP(shares_deinit) struct shares in_mpi = {0};
    add_samples(&selves, &in_mpi, profile, event, ranks->mpi.of_function);
    add_graph(&selves, &in_mpi, profile, event, ranks->mpi.of_function);
    ranks->functions = spread_out(&selves, ranks->job.ranks.count);
    ranks->mpi_calls = spread_out(&in_mpi, ranks->job.ranks.count);
}

void ranks_deinit(struct ranks *ranks) {
    job_deinit(&ranks->job);
    mpi_calls_deinit(&ranks->mpi);
    array_deinit(&ranks->functions);
    array_deinit(&ranks->mpi_calls);
}
