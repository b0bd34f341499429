#include "collect/openmp/joiner.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/openmp/slices.h"
#include "collect/openmp/team.h"
#include "profile/builder.h"

/* A thread's short sleeps in the runtime. */
struct naps {
    double lately; /* a count that fades */
    int64_t time;
    node_id node; /* of the last one in this batch, or 0 */
};

struct standing {
    uint32_t creator;  /* a tid, since a thread may get its row before its creator does */
    thread_id master;  /* itself for a master; 0 while it is in no team */
    struct team *team; /* a master's */
    struct naps naps;
};

struct joiner {
    struct profile *profile;
    run_id run;
    struct shape_reader *reader;
    ARRAY(struct standing) threads;
    struct map threads_by_tid, masters_by_process;
    ARRAY(struct stand_in {
        const struct openmp_activity *activity;
        object_id object;
        location_id location;
    })
    stand_ins;
    location_list frames;
};

struct joiner *joiner_create(struct profile *profile, run_id run, struct stack_namer *namer) {
    struct joiner *joiner = must_malloc(sizeof *joiner);
    *joiner = (struct joiner){profile, run, .reader = shape_reader_create(profile, namer)};
    return joiner;
}

void joiner_destroy(struct joiner *joiner) {
    if (!joiner)
        return;
    array_for_each (standing, &joiner->threads) {
        if (standing->team)
            team_deinit(standing->team);
        free(standing->team);
    }
    shape_reader_destroy(joiner->reader);
    array_deinit(&joiner->threads);
    array_deinit(&joiner->stand_ins);
    array_deinit(&joiner->frames);
    map_deinit(&joiner->threads_by_tid);
    map_deinit(&joiner->masters_by_process);
    free(joiner);
}

static thread_id find_thread(const struct joiner *joiner, process_id process, uint32_t tid) {
    thread_id found = map_get(&joiner->threads_by_tid, map_pair_key(process, tid));
    return found == MAP_MISSING ? 0 : found;
}

void joiner_note_thread(struct joiner *joiner, thread_id id, pid_t creator) {
    const struct thread *thread = &joiner->profile->threads.items[id];
    array_resize(&joiner->threads, joiner->profile->threads.count);
    joiner->threads.items[id].creator = (uint32_t)creator;
    map_set(&joiner->threads_by_tid, map_pair_key(thread->process, thread->tid), id);
}

static void make_master(struct joiner *joiner, thread_id thread) {
    struct standing *standing = &joiner->threads.items[thread];
    if (standing->master)
        return;
    standing->master = thread;
    standing->team = must_malloc(sizeof *standing->team);
    team_init(standing->team, joiner->profile->runs.items[joiner->run].interval);
    map_get_or_set(&joiner->masters_by_process, joiner->profile->threads.items[thread].process, thread);
}

/* A worker is started by the thread that first needs it. For one that tacho did not see start, any master must do. */
static void make_worker(struct joiner *joiner, thread_id thread) {
    process_id process = joiner->profile->threads.items[thread].process;
    thread_id any = map_get(&joiner->masters_by_process, process);
    thread_id leader = find_thread(joiner, process, joiner->threads.items[thread].creator)
                           ?: any != MAP_MISSING
                              ? any
                              : find_thread(joiner, process, joiner->profile->processes.items[process].pid);
    if (!leader || leader == thread || joiner->threads.items[thread].master)
        return;
    make_master(joiner, leader);
    joiner->threads.items[thread].master = joiner->threads.items[leader].master;
}

static void find_teams(struct joiner *joiner, size_t first) {
    const struct profile *profile = joiner->profile;
    CLEANUP_FREE bool *is_worker = must_calloc(profile->threads.count, sizeof *is_worker);
    for (size_t row = first; row < profile->samples.count; row++) {
        struct sample sample = profile->samples.items[row];
        if (!sample.thread || joiner->threads.items[sample.thread].master || is_worker[sample.thread])
            continue;
        const struct shape *shape = shape_reader_read(joiner->reader, sample.node);
        is_worker[sample.thread] = shape->is_worker;
        if (!shape->is_worker && shape->regions.count && sample.quality < STACK_GUESSED)
            make_master(joiner, sample.thread);
    }
    /* In order of age, so that the workers of a nested team find that their creator is a worker too. */
    for (thread_id thread = 1; thread < profile->threads.count; thread++)
        if (is_worker[thread])
            make_worker(joiner, thread);
}

static uint32_t phase_of_master(struct joiner *joiner, struct team *team, const struct shape *shape) {
    const struct opened_region *outermost = shape->regions.items;
    return shape->regions.count
               ? team_phase(team, joiner->profile, shape->frames.items, outermost->depth, outermost->body, 0)
               : SERIAL_PHASE;
}

/* A worker may be sampled in a region before its master is. */
static void learn_phases(struct joiner *joiner, const struct slices *slices) {
    array_for_each (standing, &joiner->threads) {
        standing->naps.node = 0;
        if (standing->team)
            team_begin_batch(standing->team, joiner->profile);
    }
    array_for_each (sample, &slices->rows) {
        struct team *team = joiner->threads.items[sample->thread].team;
        if (team)
            phase_of_master(joiner, team, shape_reader_read(joiner->reader, sample->node));
    }
}

static location_id stand_in_for(struct joiner *joiner, const struct openmp_activity *activity, object_id object) {
    array_for_each (known, &joiner->stand_ins)
        if (known->activity == activity && known->object == object)
            return known->location;
    struct profile *profile = joiner->profile;
    struct function function = {.name = profile_string(profile, activity->name), .object = object};
    location_id location =
        profile_intern_location(profile, (struct location){.function = profile_intern_function(profile, function)});
    array_push(&joiner->stand_ins, (struct stand_in){activity, object, location});
    return location;
}

/* One slice on its way back into the profile. */
struct joining {
    struct team *team;
    const struct shape *shape;
    struct sample sample;
    uint32_t member, phase;
    const struct openmp_activity *activity;
};

static function_id first_function(const struct profile *profile, const struct shape *shape) {
    return shape->frames.count ? profile->locations.items[shape->frames.items[0]].function : 0;
}

static void find_phase(struct joiner *joiner, struct joining *joining, bool is_master, int64_t length) {
    struct team *team = joining->team;
    const struct shape *shape = joining->shape;
    if (is_master) {
        bool is_known = shape->regions.count || joining->sample.quality < STACK_CUT;
        joining->phase = is_known ? phase_of_master(joiner, team, shape) : team->current;
        team_follow_master(team, joining->phase, length);
    } else if (shape->is_worker && !shape->frames.count && shape->activity == &openmp_joining) {
        joining->phase = team_phase_of_idler(team, joining->member);
    } else {
        joining->phase =
            team_phase_of_worker(team, joiner->profile, joining->member, first_function(joiner->profile, shape));
    }
}

static void book(struct joining *joining, int64_t length) {
    const struct shape *shape = joining->shape;
    if (shape->activity != &openmp_joining) {
        team_book_busy(joining->team, joining->member, joining->phase, length);
        return;
    }
    bool is_overhead = team_book_idle(joining->team, joining->member, joining->phase, length);
    /* Such as starting a thread, or waking one. */
    is_overhead |= shape->is_calling_system && joining->sample.count && !state_is_waiting(joining->sample.state);
    bool is_serial = joining->phase == SERIAL_PHASE;
    joining->activity = is_serial ? &openmp_idling : is_overhead ? &openmp_forking : &openmp_joining;
}

static enum openmp_time kind_of_time(const struct joining *joining) {
    const struct sample *sample = &joining->sample;
    if (joining->activity)
        return joining->activity->time;
    if (sample->quality == STACK_MISSING && sample->state != STATE_KERNEL)
        return OPENMP_OTHER;
    return joining->phase != SERIAL_PHASE && sample->state == STATE_LOCK ? OPENMP_SYNC : OPENMP_WORK;
}

static void add_opener(struct joiner *joiner, struct joining *joining) {
    const struct phase *phase = &joining->team->phases.items[joining->phase];
    array_for_each (frame, &phase->opener)
        array_push(&joiner->frames, *frame);
    function_id first = first_function(joiner->profile, joining->shape);
    if (first == joiner->profile->locations.items[phase->body].function)
        return;
    array_push(&joiner->frames, phase->body);
    /* The body of a region that its master has not been seen in, or code that may belong to a nested one. */
    if (joining->shape->starts_in_region && (is_outlined_function(joiner->profile, first) || joining->team->has_nested))
        joining->sample.quality = STACK_GUESSED;
}

static node_id joined_stack(struct joiner *joiner, struct joining *joining) {
    struct profile *profile = joiner->profile;
    const struct shape *shape = joining->shape;
    location_list *frames = &joiner->frames;
    frames->count = 0;
    if (shape->is_worker && joining->phase != SERIAL_PHASE)
        add_opener(joiner, joining);
    size_t joint = frames->count;
    array_for_each (frame, &shape->frames)
        array_push(frames, *frame);
    for (size_t i = shape->is_worker ? 0 : 1; i < shape->regions.count && joining->sample.region; i++)
        team_phase(joining->team, profile, frames->items, joint + shape->regions.items[i].depth,
                   shape->regions.items[i].body, joining->sample.region);
    if (joining->activity)
        array_push(frames, stand_in_for(joiner, joining->activity, shape->runtime));
    array_for_each (frame, &shape->kernel)
        array_push(frames, *frame);
    return profile_extend_stack(profile, 0, frames->items, frames->count);
}

/* A wait for a processor has the stack of the thread's last sample. But a thread that takes many short sleeps in the
 * runtime does that waiting each time that it is woken, so it gets the stack of a sleep. */
static const struct shape *shape_of(struct joiner *joiner, const struct slice *slice, const struct sample *sample) {
    enum { FADING_TIME = 200 * MILLISECOND, MANY_NAPS = 5 };
    struct naps *naps = &joiner->threads.items[sample->thread].naps;
    if (!state_is_waiting(sample->state))
        return shape_reader_read(joiner->reader, slice->node);
    naps->lately *= exp((double)(naps->time - slice->time) / FADING_TIME);
    naps->time = slice->time;
    bool is_waking = sample->state == STATE_RUN_QUEUE && naps->node && naps->lately >= MANY_NAPS;
    const struct shape *shape = shape_reader_read(joiner->reader, is_waking ? naps->node : slice->node);
    if (sample->state != STATE_RUN_QUEUE && shape->activity && sample->count == 1 && slice->time == sample->time)
        *naps = (struct naps){naps->lately + 1, slice->time, slice->node};
    return shape;
}

static struct sample join(struct joiner *joiner, const struct slice *slice, struct sample sample) {
    thread_id master = joiner->threads.items[sample.thread].master;
    struct joining joining = {joiner->threads.items[master].team, shape_of(joiner, slice, &sample), .sample = sample};
    joining.activity = joining.shape->activity;
    joining.team->has_begun |= master != sample.thread || joining.shape->regions.count;
    if (!joining.team->has_begun)
        return sample;
    /* Only a wait in the runtime goes on through a hole. Other code has no known caller of the kernel. */
    bool takes_stack = !slice->fills_hole || joining.activity;
    if (slice->fills_hole)
        joining.sample.quality = STACK_INFERRED;
    joining.member = team_meet(joining.team, sample.thread, slice->time, slice->length);
    find_phase(joiner, &joining, master == sample.thread, slice->length);
    book(&joining, slice->length);
    joining.sample.region = joining.team->phases.items[joining.phase].region;
    joining.sample.openmp = kind_of_time(&joining);
    if (takes_stack)
        joining.sample.node = joined_stack(joiner, &joining);
    else
        joining.sample.quality = sample.quality;
    joiner->profile->threads.items[master].team = joining.team->size;
    return joining.sample;
}

void joiner_join(struct joiner *joiner, size_t first) {
    struct profile *profile = joiner->profile;
    if (!shape_reader_has_met_runtime(joiner->reader))
        return;
    array_resize(&joiner->threads, profile->threads.count);
    find_teams(joiner, first);
    if (!joiner->masters_by_process.count)
        return;
    CLEANUP_FREE bool *is_in_team = must_calloc(profile->threads.count, sizeof *is_in_team);
    for (thread_id thread = 0; thread < profile->threads.count; thread++)
        is_in_team[thread] = joiner->threads.items[thread].master;
    CLEANUP(slices_deinit) struct slices slices;
    slices_init(&slices, profile, first, is_in_team, profile->runs.items[joiner->run].interval);
    learn_phases(joiner, &slices);
    array_for_each (slice, &slices.in_order) {
        struct sample sample = slices.rows.items[slice->row];
        slices_put_back(&slices, slice, is_in_team[sample.thread] ? join(joiner, slice, sample) : sample);
    }
}
