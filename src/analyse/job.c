#include "analyse/job.h"

#include <signal.h>
#include <string.h>

#include "analyse/warnings.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "profile/builder.h"

enum { MOST_RANGES = 50 };

struct range {
    uint32_t first, last;
};

typedef ARRAY(struct range) range_list;

static int compare_numbers(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* As "1, 4-7". The caller frees it. */
static char *describe_ranges(const range_list *ranges) {
    char *text = NULL;
    size_t size;
    FILE *stream = allocated(open_memstream(&text, &size));
    for (size_t i = 0; i < ranges->count && i < MOST_RANGES; i++) {
        fprintf(stream, "%s%u", i ? ", " : "", ranges->items[i].first);
        if (ranges->items[i].last != ranges->items[i].first)
            fprintf(stream, "-%u", ranges->items[i].last);
    }
    if (ranges->count > MOST_RANGES)
        fputs(" and more", stream);
    if (fclose(stream) != 0)
        out_of_memory();
    return text;
}

static void warn_of_ranges(struct job *job, const char *what, const range_list *ranges) {
    CLEANUP_FREE char *list = describe_ranges(ranges);
    if (ranges->count)
        array_push(&job->warnings, must_asprintf("these ranks %s: %s", what, list));
}

static void warn_of_ranks(struct job *job, const char *what, rank_list *ranks) {
    array_sort(ranks, compare_numbers);
    CLEANUP_ARRAY range_list ranges = {0};
    array_for_each (rank, ranks) {
        if (ranges.count && *rank - ranges.items[ranges.count - 1].last <= 1)
            ranges.items[ranges.count - 1].last = *rank;
        else
            array_push(&ranges, (struct range){*rank, *rank});
    }
    warn_of_ranges(job, what, &ranges);
}

static void warn_of_missing(struct job *job) {
    CLEANUP_ARRAY range_list gaps = {0};
    uint64_t next = 0;
    for (size_t i = 0; i <= job->ranks.count; i++) {
        uint32_t end = i < job->ranks.count ? job->ranks.items[i] : job->size;
        if (end > next)
            array_push(&gaps, (struct range){(uint32_t)next, end - 1});
        next = end + UINT64_C(1);
    }
    warn_of_ranges(job, "are missing, and in no figure", &gaps);
}

/* A smaller job with the same -o replaces only some of the files. */
static void warn_of_other_jobs(struct job *job, const struct profile *profile) {
    CLEANUP_MAP struct map run_by_rank = {0};
    CLEANUP_ARRAY rank_list stale = {0};
    bool has_repeats = false;
    array_for_each (process, &profile->processes) {
        if (!process->has_rank)
            continue;
        /* A record and a count are meant to be summed. */
        uint64_t key = map_pair_key(profile->runs.items[process->run].collector, process->rank);
        has_repeats |= map_get_or_set(&run_by_rank, key, process->run) != process->run;
        if (job->size && process->rank_count && process->rank_count != job->size)
            array_push(&stale, process->rank);
    }
    if (has_repeats)
        array_push(&job->warnings,
                   must_strdup("the files are of more than one run, so each rank's costs are summed over them"));
    CLEANUP_FREE char *what = must_asprintf(
        "have files from an earlier job, which count too unless you remove them (the latest had %u rank%s)", job->size,
        plural(job->size));
    warn_of_ranks(job, what, &stale);
}

/* Signal 0 stands for no known end. */
static void warn_of_ending(struct job *job, const struct profile *profile, uint32_t signal) {
    CLEANUP_ARRAY rank_list ended = {0};
    array_for_each (process, &profile->processes) {
        const struct run *run = &profile->runs.items[process->run];
        uint32_t killer = run->ending == RUN_KILLED && run->status < NSIG ? run->status : 0;
        if (process->has_rank && run->ending != RUN_EXITED && killer == signal)
            array_push(&ended, process->rank);
    }
    CLEANUP_FREE char *what = signal ? must_asprintf("were killed by signal %u (%s)", signal, strsignal((int)signal))
                                     : must_strdup("were not followed to their end, so they may seem too fast");
    warn_of_ranks(job, what, &ended);
}

void job_init(struct job *job, const struct profile *profile) {
    *job = (struct job){0};
    CLEANUP_MAP struct map seen = {0};
    int64_t latest = INT64_MIN;
    array_for_each (process, &profile->processes) {
        if (!process->has_rank)
            continue;
        if (map_get_or_set(&seen, process->rank, (uint32_t)job->ranks.count) == job->ranks.count)
            array_push(&job->ranks, process->rank);
        if (process->rank_count && profile->runs.items[process->run].start_time >= latest) {
            latest = profile->runs.items[process->run].start_time;
            job->size = process->rank_count;
        }
    }
    if (!job->ranks.count)
        return;
    array_sort(&job->ranks, compare_numbers);
    warn_of_missing(job);
    warn_of_other_jobs(job, profile);
    for (uint32_t signal = 0; signal < NSIG; signal++)
        warn_of_ending(job, profile, signal);
}

void job_deinit(struct job *job) {
    array_deinit(&job->ranks);
    text_list_deinit(&job->warnings);
}

void job_enrol(struct profile *roll, const struct profile *profile) {
    run_id shift = (run_id)roll->runs.count - 1;
    for (run_id id = 1; id < profile->runs.count; id++) {
        const struct run *run = &profile->runs.items[id];
        profile_add_run(roll, (struct run){.start_time = run->start_time,
                                           .collector = profile_string(roll, profile_text(profile, run->collector)),
                                           .ending = run->ending,
                                           .status = run->status});
    }
    array_for_each (process, &profile->processes)
        if (process->has_rank)
            array_push(&roll->processes, (struct process){.run = process->run ? process->run + shift : 0,
                                                          .has_rank = true,
                                                          .rank = process->rank,
                                                          .rank_count = process->rank_count});
}

void job_review_warnings(struct profile *profile, const struct profile *roll) {
    CLEANUP_JOB struct job job;
    job_init(&job, roll);
    if (job.ranks.count < 2)
        return;
    fold_warnings(profile);
    array_for_each (warning, &job.warnings)
        profile_warn(profile, "%s", *warning);
}
