#include "analyse/job.h"

#include "base/map.h"
#include "base/memory.h"

static int compare_numbers(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* As "1, 4-7"; or NULL. The caller frees it. */
static char *list_missing(const struct job *job, uint32_t size) {
    char *text = NULL;
    uint32_t next = 0;
    for (size_t i = 0; i <= job->ranks.count; i++) {
        uint32_t end = i < job->ranks.count ? job->ranks.items[i] : size;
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

void job_init(struct job *job, const struct profile *profile) {
    *job = (struct job){0};
    CLEANUP_MAP struct map run_by_rank = {0};
    uint32_t size = 0;
    bool has_repeats = false;
    array_for_each (process, &profile->processes) {
        if (!process->has_rank)
            continue;
        if (map_get(&run_by_rank, process->rank) == MAP_MISSING)
            array_push(&job->ranks, process->rank);
        has_repeats |= map_get_or_set(&run_by_rank, process->rank, process->run) != process->run;
        size = process->rank_count > size ? process->rank_count : size;
    }
    if (!job->ranks.count)
        return;
    qsort(job->ranks.items, job->ranks.count, sizeof *job->ranks.items, compare_numbers);
    CLEANUP_FREE char *missing = list_missing(job, size);
    if (missing)
        job->missing = must_asprintf("these ranks are missing, and in no figure: %s", missing);
    if (has_repeats)
        job->mixed = must_strdup("the files are of more than one run, so each rank's costs are summed over them");
}

void job_deinit(struct job *job) {
    array_deinit(&job->ranks);
    free(job->missing);
    free(job->mixed);
}
