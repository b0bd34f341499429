/* The inline paths of the simulators. Each handles hits and sure predictions, and sends the rest to a stub among the
 * cold code. Unless it says otherwise, a sequence changes r10 and the flags. */
#pragma once

#include "engine/translate/assemble_x86_64.h"
#include "engine/translate/probes.h"

/* Writes the routines that the stubs call. */
void emit_simulation_routines(void);

/* Adds what the planned instructions do each time to the thread's totals. Keeps the flags if they are live.
 *     add qword gs:[total], n */
void emit_add_traits(const struct probe_plan *plan, int step_count, bool are_flags_live);

/* After inc r11, a fetch is
 *     mov r10d, gs:[code_slots + line];  test r10d, r10d;  jz stub;  mov gs:[r10], r11
 * and an access is
 *     lea r10d, [first byte];  shl r10d, ...;  shr r10d, ...;  mov r10, gs:[data_index + r10 * 8]
 *     lea r10, [r10 + last byte];  test r10, miss_bits;  jnz stub;  shr r10d, ...;  mov gs:[times + r10 * 8], r11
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
