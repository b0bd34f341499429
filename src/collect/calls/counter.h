/* What `record --calls` adds to a recording: the command runs under engines that count only calls. The counter answers
 * them, writes their counts to the journal, and maps samples back to the program.
 *
 * It works in the sampler's thread, and the sampler is attended before it. So an image is still there for its last
 * samples, and its threads still have their rows. */
#pragma once

#include "collect/exact/server.h"
#include "collect/sample/tasks.h"

struct call_counter;

MUST_CHECK struct error *call_counter_create(struct tasks *tasks, struct catalog *catalog,
                                             struct call_counter **created);
/* Accepts NULL. */
void call_counter_destroy(struct call_counter *counter);

/* In the child: becomes an engine that runs the command. Returns only on failure, with errno set. */
void call_counter_exec(const struct call_counter *counter, const char *path, char *const *arguments);

/* In tacho, once the child has been forked. */
void call_counter_start(struct call_counter *counter);

/* As server_watch and server_serve. */
void call_counter_watch(const struct call_counter *counter, poll_list *watched);
void call_counter_serve(struct call_counter *counter, const struct pollfd *polled);

bool call_counter_has_started(const struct call_counter *counter);

/* If the child has ended without starting the command, says why, and may set tacho's exit status. */
MUST_CHECK struct error *call_counter_confirm_start(struct call_counter *counter, int status, int *error_status);

/* Takes the engines' last messages, and leaves any that are still running to themselves. */
void call_counter_stop(struct call_counter *counter);

/* Writes the calls since the last time, or discards them while nothing is being recorded. Unless it is urgent, waits
 * the longer the more there was to write. */
void call_counter_settle(struct call_counter *counter, bool is_urgent);

/* The same for a thread that is about to be forgotten. */
void call_counter_settle_thread(struct call_counter *counter, struct sampled_thread *thread);

/* Adds what the engines have had to say. The journal has finished. */
void call_counter_warn(struct call_counter *counter, struct profile *profile);

/* Like address_space_unwind, also for a thread under an engine. Time in tacho's code gets a marker for its stack. */
void call_counter_unwind(struct call_counter *counter, struct sampled_thread *thread,
                         const struct thread_snapshot *snapshot, struct stack *stack);

/* NULL if the process has none yet, or runs natively. */
struct code_log *call_counter_log(struct call_counter *counter, struct sampled_process *process);

/* The catalog's id of the program, not of the engine; CATALOG_ANONYMOUS while that is unknown. */
uint32_t call_counter_executable(struct call_counter *counter, struct sampled_process *process);

/* Whether the process is an engine that has run nothing, like the one that only starts the command. */
bool call_counter_is_launcher(struct call_counter *counter, struct sampled_process *process);
