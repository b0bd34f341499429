#include "collect/openmp/team.h"

#include <math.h>

#include "base/clock.h"
#include "profile/builder.h"

enum {
    /* The clocks of two threads drift apart, so old debts fade, within about a second. */
    FADING_INTERVAL = 250 * MILLISECOND,
    FORGET_AFTER = 5 * FADING_INTERVAL,
    /* A thread that is alive leaves no longer a hole in its samples. */
    LONGEST_SILENCE = 10 * MILLISECOND,
};
static const double fading = 0.8;

void team_init(struct team *team, int64_t interval) {
    *team = (struct team){.interval = interval};
    array_resize(&team->phases, SERIAL_PHASE + 1);
}

static void phase_deinit(struct phase *phase) {
    array_deinit(&phase->opener);
    array_deinit(&phase->accounts);
}

void team_deinit(struct team *team) {
    array_for_each (phase, &team->phases)
        phase_deinit(phase);
    array_deinit(&team->phases);
    array_deinit(&team->members);
    map_deinit(&team->phases_by_node);
    map_deinit(&team->places_by_thread);
}

static function_id body_function(const struct profile *profile, const struct phase *phase) {
    return profile->locations.items[phase->body].function;
}

static node_id node_of_region(struct profile *profile, const location_id *frames, size_t count, location_id body) {
    return profile_intern_node(profile, (struct stack_node){profile_extend_stack(profile, 0, frames, count), body});
}

static void forget_members(struct team *team) {
    for (size_t place = team->members.count; place-- > 0;) {
        if (team->now - team->members.items[place].seen_until < FORGET_AFTER)
            continue;
        team->members.items[place] = team->members.items[--team->members.count];
        array_for_each (phase, &team->phases)
            phase->accounts.items[place] = phase->accounts.items[--phase->accounts.count];
    }
    map_deinit(&team->places_by_thread);
    for (uint32_t place = 0; place < team->members.count; place++)
        map_set(&team->places_by_thread, team->members.items[place].thread, place);
}

/* One way into each region is kept, since the master of a short one is seldom seen in it. */
static void forget_phases(struct team *team, struct profile *profile) {
    CLEANUP_MAP struct map keepers = {0};
    map_deinit(&team->phases_by_node);
    uint32_t kept = SERIAL_PHASE + 1;
    for (uint32_t index = kept; index < team->phases.count; index++) {
        struct phase phase = team->phases.items[index];
        bool is_keeper = map_get_or_set(&keepers, body_function(profile, &phase), index) == index;
        if (!is_keeper && index != team->current && team->now - phase.last_used > FORGET_AFTER) {
            phase_deinit(&phase);
            continue;
        }
        map_set(&team->phases_by_node, node_of_region(profile, phase.opener.items, phase.opener.count, phase.body),
                kept);
        team->current = index == team->current ? kept : team->current;
        team->phases.items[kept++] = phase;
    }
    team->phases.count = kept;
}

void team_begin_batch(struct team *team, struct profile *profile) {
    forget_members(team);
    forget_phases(team, profile);
}

uint32_t team_phase(struct team *team, struct profile *profile, const location_id *frames, size_t count,
                    location_id body, function_id outer) {
    uint32_t index = map_get_or_set(&team->phases_by_node, node_of_region(profile, frames, count, body),
                                    (uint32_t)team->phases.count);
    if (index < team->phases.count)
        return index;
    struct phase phase = {.body = body, .is_nested = outer != 0, .last_used = team->now};
    team->has_nested |= phase.is_nested;
    phase.region = outer ?: body_function(profile, &phase);
    for (size_t depth = 0; depth < count; depth++)
        array_push(&phase.opener, frames[depth]);
    array_resize(&phase.accounts, team->members.count);
    return array_push(&team->phases, phase);
}

static void fade(struct team *team) {
    array_for_each (phase, &team->phases) {
        array_for_each (account, &phase->accounts)
            *account = (struct account){account->owed * fading, account->idle * fading, account->overhead * fading};
        phase->least_idle *= fading;
        phase->idle_samples *= fading;
        phase->busy_samples *= fading;
        phase->resumptions *= fading;
    }
    team->next_fading = team->now + FADING_INTERVAL;
}

uint32_t team_meet(struct team *team, thread_id thread, int64_t time, int64_t length) {
    team->now = time;
    if (time >= team->next_fading)
        fade(team);
    uint32_t place = map_get_or_set(&team->places_by_thread, thread, (uint32_t)team->members.count);
    if (place == team->members.count) {
        array_push(&team->members, (struct member){.thread = thread});
        array_for_each (phase, &team->phases)
            array_resize(&phase->accounts, team->members.count);
    }
    team->members.items[place].seen_until = time + length;
    return place;
}

void team_follow_master(struct team *team, uint32_t index, int64_t length) {
    struct phase *phase = &team->phases.items[index];
    team->current = index;
    phase->last_used = team->now;
    phase->least_idle = INFINITY;
    uint32_t present = 0;
    for (size_t place = 0; place < team->members.count; place++) {
        phase->accounts.items[place].owed += (double)length;
        if (team->now - team->members.items[place].seen_until > LONGEST_SILENCE + team->interval)
            continue;
        present++;
        phase->least_idle = fmin(phase->least_idle, phase->accounts.items[place].idle);
    }
    team->size = present > team->size ? present : team->size;
}

static double owed(const struct team *team, uint32_t member, uint32_t phase) {
    return team->phases.items[phase].accounts.items[member].owed;
}

/* A debt of less than one sample may only be that the master's came first. */
static bool stays_in_current(const struct team *team, uint32_t member, uint32_t most_owed) {
    return owed(team, member, team->current) > 0 || owed(team, member, most_owed) <= (double)team->interval;
}

uint32_t team_phase_of_idler(const struct team *team, uint32_t member) {
    uint32_t most = team->current;
    for (uint32_t index = 0; index < team->phases.count && owed(team, member, team->current) <= 0; index++)
        most = owed(team, member, index) > owed(team, member, most) ? index : most;
    return stays_in_current(team, member, most) ? team->current : most;
}

/* Among the regions with this body, or with 0, among all the outermost ones. */
static uint32_t choose_region(const struct team *team, const struct profile *profile, uint32_t member,
                              function_id body) {
    uint32_t most = SERIAL_PHASE;
    bool may_be_current = false;
    for (uint32_t index = SERIAL_PHASE + 1; index < team->phases.count; index++) {
        const struct phase *phase = &team->phases.items[index];
        if (body ? body_function(profile, phase) != body : phase->is_nested)
            continue;
        may_be_current |= index == team->current;
        most = most == SERIAL_PHASE || owed(team, member, index) > owed(team, member, most) ? index : most;
    }
    return may_be_current && stays_in_current(team, member, most) ? team->current : most;
}

/* Tasks, and functions that a body jumps to at its end, do not name their region. */
uint32_t team_phase_of_worker(const struct team *team, const struct profile *profile, uint32_t member,
                              function_id function) {
    return choose_region(team, profile, member, function) ?: choose_region(team, profile, member, 0);
}

/* Time in a nested region is owed by the outermost one. */
static struct phase *charge(struct team *team, uint32_t member, uint32_t index, int64_t length) {
    team->phases.items[index].last_used = team->now;
    struct phase *phase = &team->phases.items[team->phases.items[index].is_nested ? team->current : index];
    phase->accounts.items[member].owed -= (double)length;
    return phase;
}

void team_book_busy(struct team *team, uint32_t member, uint32_t index, int64_t length) {
    struct phase *phase = charge(team, member, index, length);
    phase->busy_samples++;
    phase->resumptions += team->members.items[member].was_idle;
    team->members.items[member].was_idle = false;
}

/* In a region that is shorter than a sample, a thread that was idle is about as likely to be busy next as any is. */
static bool is_short(const struct phase *phase) {
    return 2 * phase->resumptions * (phase->idle_samples + phase->busy_samples) >=
           phase->idle_samples * phase->busy_samples;
}

/* The thread that works longest waits for nobody, so as much as it is idle is overhead for every thread. */
bool team_book_idle(struct team *team, uint32_t member, uint32_t index, int64_t length) {
    struct phase *phase = charge(team, member, index, length);
    struct account *account = &phase->accounts.items[member];
    bool is_overhead = is_short(phase) && account->overhead + (double)length / 2 < phase->least_idle;
    account->idle += (double)length;
    account->overhead += is_overhead ? (double)length : 0;
    phase->idle_samples++;
    team->members.items[member].was_idle = true;
    return is_overhead;
}
