/* The way from the sampler to the file. A thread of its own names the stacks and writes them, so that slow debug info
 * or a slow disk never holds the sampler up, nor a thread that it has stopped. The profile is that thread's until
 * journal_finish. Rows get their ids from the caller, counting up from 1; a repeated id replaces its row. */
#pragma once

#include "collect/catalog.h"
#include "collect/destination.h"
#include "collect/sample/stack.h"

enum { EVENT_CPU, EVENT_WALL, FIRST_PERF_EVENT };

struct journal;

/* Stacks must stay as they are, and not be joined across OpenMP's threads, if counted calls go beside them. */
enum stack_joining { JOIN_WORKERS, KEEP_STACKS };

MUST_CHECK struct error *journal_start(struct profile *profile, run_id run, struct catalog *catalog,
                                       struct destination *destination, enum stack_joining joining,
                                       struct journal **started);
void journal_finish(struct journal *journal);

/* The executable is the catalog's id. */
void journal_process(struct journal *journal, process_id id, struct process process, const char *command,
                     uint32_t executable);
void journal_thread(struct journal *journal, thread_id id, struct thread thread, const char *name, pid_t creator);
void journal_part(struct journal *journal, part_id id, const char *label);
void journal_call(struct journal *journal, pid_t pid, struct call call, struct stack_frame site,
                  struct stack_frame target);
void journal_forget_process(struct journal *journal, pid_t pid);
__attribute__((format(printf, 2, 3))) void journal_warn(struct journal *journal, const char *format, ...);

/* A cost of EVENT_CPU is one of EVENT_WALL too. The sample's node and quality come from the stack. Returns false if the
 * sample was dropped, because the writer is too far behind. */
bool journal_sample(struct journal *journal, pid_t pid, struct sample sample, const struct stack *stack, event_id event,
                    int64_t cost);

/* Has the stacks so far named soon, which leaves less for the next flush and for the end. */
void journal_name(struct journal *journal);

/* Has everything so far written to the file soon, or before it returns. */
void journal_flush(struct journal *journal);
void journal_sync(struct journal *journal);

/* Like a flush, but if nothing has been named yet, it writes quick names which a later flush replaces. */
void journal_draft(struct journal *journal);
