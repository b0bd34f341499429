#include "analyse/sampling.h"

#include <math.h>
#include <string.h>

#include "analyse/stacks.h"
#include "base/memory.h"
#include "profile/usage_names.h"

/* ABSENT unless every recorded run has the figure. */
static int64_t usage_of_all_runs(const struct profile *profile, const char *name) {
    size_t runs = 0;
    array_for_each (run, &profile->runs)
        runs += run->sampler != 0;
    int64_t sum = 0;
    size_t found = 0;
    array_for_each (usage, &profile->usages) {
        if (strcmp(profile_text(profile, usage->name), name) != 0)
            continue;
        if (usage->value < 0 || __builtin_add_overflow(sum, usage->value, &sum))
            return ABSENT;
        found++;
    }
    return found && found >= runs ? sum : ABSENT;
}

/* Kernel frames may lie above tacho's own, which is always the outermost. */
static int64_t own_cpu_of(const struct profile *profile, event_id cpu) {
    CLEANUP_FREE bool *is_own = must_calloc(profile->nodes.count, sizeof *is_own);
    for (node_id node = 1; node < profile->nodes.count; node++) {
        node_id parent = profile->nodes.items[node].parent;
        object_id object = profile->functions.items[node_function(profile, node)].object;
        is_own[node] = parent
                           ? is_own[parent]
                           : strcmp(profile_text(profile, profile->objects.items[object].path), OBJECT_NAME_TACHO) == 0;
    }
    int64_t sum = 0;
    for (size_t row = 0; row < profile->samples.count; row++)
        if (is_own[profile->samples.items[row].node])
            sum += cost_or_zero(cost_at(&profile->sample_costs, cpu, row));
    return sum;
}

/* In a sum of profiles, some of the time may be of calls that nobody counted. */
static bool has_calls_in_every_run(const struct profile *profile) {
    CLEANUP_FREE bool *has_calls = must_calloc(profile->runs.count, sizeof *has_calls);
    array_for_each (call, &profile->calls)
        has_calls[profile->processes.items[profile->threads.items[call->thread].process].run] = true;
    array_for_each (sample, &profile->samples) {
        run_id run = profile->processes.items[profile->threads.items[sample->thread].process].run;
        if (run && !has_calls[run])
            return false;
    }
    return true;
}

struct sampling sampling_of(const struct profile *profile, event_id event) {
    /* An imported file may have the events of a recording, but none of its checks. */
    struct sampling sampling = {0};
    array_for_each (run, &profile->runs)
        sampling.recorded |= run->sampler != 0;
    if (!sampling.recorded || !profile_find_event(profile, EVENT_NAME_CPU, &sampling.cpu) ||
        !profile_find_event(profile, EVENT_NAME_WALL, &sampling.wall))
        return (struct sampling){0};
    for (size_t row = 0; row < profile->samples.count; row++) {
        const struct sample *sample = &profile->samples.items[row];
        int64_t count = cost_or_zero(sample->count);
        int64_t cpu = cost_or_zero(cost_at(&profile->sample_costs, sampling.cpu, row));
        if (cost_or_zero(cost_at(&profile->sample_costs, event, row))) {
            sampling.samples += count;
            sampling.by_quality[sample->quality < STACK_MISSING ? sample->quality : STACK_MISSING] += count;
        }
        if (count)
            sampling.sampled_cpu += cpu;
        else
            sampling.stackless_cpu += cpu;
        if (!count && sample->state == STATE_KERNEL)
            sampling.stackless_kernel_cpu += cpu;
    }
    sampling.has_counted_calls = has_calls_beside_stacks(profile) && has_calls_in_every_run(profile);
    sampling.own_cpu = profile->calls.count ? own_cpu_of(profile, sampling.cpu) : 0;
    sampling.kernel_total = usage_of_all_runs(profile, USAGE_CPU_WHILE_SAMPLING);
    sampling.lost = usage_of_all_runs(profile, USAGE_LOST_SAMPLES);
    return sampling;
}

/* The longer arm of Wilson's interval, which unlike the usual formula holds for few samples and for shares near 0 or 1.
 */
double margin_of_error(int64_t hits, int64_t samples) {
    const double z = 1.96;
    double n = (double)samples;
    double share = (double)hits / n;
    double centre = ((double)hits + z * z / 2) / (n + z * z);
    return fabs(centre - share) + z * sqrt(n * share * (1 - share) + z * z / 4) / (n + z * z);
}
