/* The inline paths of the simulators. Each handles what leaves the simulated state as it is, or nearly, and sends the
 * rest to a stub among the cold code. Unless it says otherwise, a sequence changes r10 and the flags. */
#pragma once

#include "engine/translate/assemble_x86_64.h"
#include "engine/translate/probes.h"

/* Writes the routines that the stubs call, for the run's geometry. */
void emit_simulation_routines(void);

/* Adds what the planned instructions do each time to the thread's totals. Keeps the flags if they are live.
 *     add qword gs:[total], n */
void emit_add_traits(const struct probe_plan *plan, int step_count, bool are_flags_live);

/* Advances r11, which orders fetches, by instructions that are not to be counted.
 *     lea r11, [r11 + n];  add qword gs:uncounted, n */
void emit_pass_time(uint32_t instructions, bool are_flags_live);

/* A fetch hits if its line has a time:
 *     test gs:[time], r11;  jz stub;  mov gs:[time], r11
 * An access changes nothing if it lies in the most recent line of its set:
 *     lea r10d, [address];  and r10d, mask;  mov r10, gs:[r10 + sets];  lea r10, [r10 + address]
 *     cmp r10, line - size;  ja stub
 * Neighbours that span no more than a line are checked by their first and last bytes. */
void emit_probes(const struct probe *probes, int count);

/* Predicts a branch on the condition; X86_ALWAYS and X86_NEVER stand for known outcomes. Leaves the outcome in the
 * lowest bit of r10.
 *     set<condition> r10b;  shr r10d, 1;  mov r10d, gs:history;  adc r10b, r10b;  mov gs:history, r10d
 *     cmp byte gs:[r10 + doubts], 0;  jne stub */
void emit_predict_branch(uintptr_t address, enum x86_condition condition, uint32_t counter);

/* Returns the condition under which the predicted branch is taken.
 *     and r10d, 1 */
enum x86_condition emit_recall_outcome(void);

/*     mov r10, target;  cmp gs:[last], r10;  mov gs:[last], r10;  mov r10d, 0;  setne r10b
 *     add gs:[counter], r10;  add gs:[total], r10 */
void emit_predict_target(uintptr_t address, uintptr_t target, uint32_t counter);
