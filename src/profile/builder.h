/* Building a profile. `add` appends a row with no look-up; `intern` returns the id of an equal row if there is one,
 * however it was added. Rows never change once added, except those of runs, processes, threads and parts, which may be
 * edited in place. One thread at a time may use a profile.
 *
 * `costs` is always an array with one value, or ABSENT, for each event that the profile has so far. */
#pragma once

#include "profile/schema.h"

/* NULL and "" are string 0. Text is cut at PROFILE_MAX_STRING bytes. */
string_id profile_string(struct profile *profile, const char *text);

/* The name must be new, and there must be fewer than PROFILE_MAX_EVENTS. The scale is 1 for whole numbers. */
event_id profile_add_event(struct profile *profile, const char *name, const char *unit, const char *description,
                           uint32_t scale);

run_id profile_add_run(struct profile *profile, struct run run);
process_id profile_add_process(struct profile *profile, struct process process);
thread_id profile_add_thread(struct profile *profile, struct thread thread);
part_id profile_add_part(struct profile *profile, struct part part);

/* Objects are equal by build id, or by path and checksum where they have none. */
object_id profile_intern_object(struct profile *profile, struct object object);

/* Functions with code in an object with a build id are equal by object, address and context; others by every field. */
function_id profile_intern_function(struct profile *profile, struct function function);

inline_id profile_intern_inline_frame(struct profile *profile, struct inline_frame frame);
location_id profile_intern_location(struct profile *profile, struct location location);
node_id profile_intern_node(struct profile *profile, struct stack_node node);

/* Interns frames below a node, outermost first, and returns the innermost. */
node_id profile_extend_stack(struct profile *profile, node_id node, const location_id *frames, size_t count);

/* Equal locations may have different ids: analyses go by a location's fields. */
static inline location_id profile_add_location(struct profile *profile, struct location location) {
    return array_push(&profile->locations, location);
}

/* Give a row one cost, or all of them. The row must lie past the end of the columns. */
void cost_columns_append(struct cost_columns *costs, event_id event, size_t row, int64_t cost);
void profile_append_costs(const struct profile *profile, struct cost_columns *columns, size_t row,
                          const int64_t *costs);

/* Growing many large columns step by step would copy each, and touch twice the memory. */
void profile_reserve_selves(struct profile *profile, size_t more);

static inline void profile_add_self_cost(struct profile *profile, struct self_cost self, const int64_t *costs) {
    profile_append_costs(profile, &profile->self_costs, array_push(&profile->selves, self), costs);
}

void profile_add_call(struct profile *profile, struct call call, const int64_t *costs);
void profile_add_function_total(struct profile *profile, struct function_total total, const int64_t *costs);
void profile_add_jump(struct profile *profile, struct jump jump);
void profile_add_sample(struct profile *profile, struct sample sample, const int64_t *costs);

/* Empties a table that nothing still refers to, but for its row 0. */
void profile_clear_table(struct profile *profile, enum table_kind kind);

void profile_add_cache(struct profile *profile, struct cache cache);
void profile_add_usage(struct profile *profile, run_id run, const char *name, int64_t value, const char *unit);

/* Records a doubt about the data: one line, in lower case, with no full stop. A repeated one is kept once. */
__attribute__((format(printf, 2, 3))) void profile_warn(struct profile *profile, const char *format, ...);
