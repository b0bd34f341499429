/* The instrumentation that surrounds the program's instructions.
 *
 * Unless it says otherwise, a sequence may change r10, and leaves the flags, every other register and the program's
 * stack alone. Every access is aligned, since the program may set the alignment-check flag. gs:name is a field of the
 * context. */
#pragma once

#include "engine/cache/lookup.h"
#include "engine/calls/edges.h"
#include "engine/thread.h"
#include "engine/translate/assemble_x86_64.h"

static inline size_t counter_slot(uint32_t counter) {
    return THREAD_COUNTERS_OFFSET + counter * sizeof(int64_t);
}

static inline size_t total_slot(enum engine_event event) {
    return THREAD_COUNTERS_OFFSET + offsetof(struct engine_thread_header, totals) + event * sizeof(int64_t);
}

/*     inc qword gs:[counter]                                           if the flags are dead, or else
 *     mov r10, gs:[counter];  lea r10, [r10 + 1];  mov gs:[counter], r10 */
void emit_count(struct emitter *e, uint32_t counter, bool are_flags_live);
void emit_add_to_slot(struct emitter *e, size_t slot, int32_t amount, bool are_flags_live);

/* Where code counts nothing, the place at which a thread can be stopped.
 *     mov r10, <the header's doorbell>;  mov r10d, [r10]
 * or, with only calls counted, where nobody rings,
 *     mov r10d, gs:[the first block counter] */
void emit_poll(struct emitter *e);

/*     lea r11, [r11 + instructions]                  or, if r11 is a clock, as emit_add_to_slot */
void emit_add_to_total(struct emitter *e, uint32_t instructions, bool are_flags_live);

/*     mov r10, rax;  lahf;  seto al;  mov gs:saved_flags, eax;  mov rax, r10 */
void emit_save_flags(struct emitter *e);

/*     mov r10, rax;  mov eax, gs:saved_flags;  add al, 127;  sahf;  mov rax, r10 */
void emit_restore_flags(struct emitter *e);

/*     push address                                 or    mov scratch, address;  push scratch */
void emit_push_address(struct emitter *e, uintptr_t address, enum reg scratch);

/* With more events than one, an edge's cost is booked by a routine, which takes the cost's offset on the stack. */
void emit_cost_routines(struct emitter *e);

/* Both change the flags, and on the shadow stack keep r10. For each account,
 *     sub dword gs:[activations], 1;  jnc done;  sub gs:[cost], r11;  done:
 * and the same with add. */
void emit_open_edge(struct emitter *e, const struct edge *edge, bool is_on_shadow_stack);
void emit_close_edge(struct emitter *e, const struct edge *edge, bool is_on_shadow_stack);

/* Changes the flags, to "equal" if the function is not open.
 *     cmp dword gs:[function], 0 */
void emit_test_open(struct emitter *e, uint32_t function);

/* For a real call on the shadow stack, so that the processor predicts the return. It must lead to a frame entry.
 *     mov r10, rsp;  mov rsp, gs:shadow_top */
void emit_switch_to_shadow_stack(struct emitter *e);

/*     push r10;  mov gs:shadow_top, rsp;  mov rsp, r10 */
void emit_frame_entry(struct emitter *e);
enum { FRAME_ENTRY_SIZE = 14 };

/* Follows emit_save_flags. The continuation starts on the shadow stack, with the program's rsp in r10.
 *     mov r10, rsp;  mov rsp, gs:shadow_top;  then as emit_return_again */
void emit_shadow_return(struct emitter *e);

/* Follows emit_save_flags, before a return that may be on another stack than its call. Changes the flags.
 *     <compare with frame>;  je same;
 *     <drop arguments, if any>;  <switch to the shadow stack>;  lea rsp, [rsp + 16];  <odd return>;  same: */
void emit_check_stack(struct emitter *e, uint16_t argument_bytes);

/* Passes a return on to the next frame. Keeps r10.
 *     lea rsp, [rsp + 8];  ret */
void emit_return_again(struct emitter *e);

/* Starts a call's continuation. Changes the flags.
 *     mov gs:shadow_top, rsp;  lea rsp, [r10 + 8];  mov r10, address;  cmp [rsp - 8], r10;  jne odd_return */
void emit_check_return(struct emitter *e, uintptr_t address);

/* A continuation that no return matches.
 *     mov gs:shadow_top, rsp;  lea rsp, [r10 + 8];  jmp odd_return */
void emit_odd_return(struct emitter *e);

/* For ret with an operand: moves the return address past the arguments.
 *     pop r10;  lea rsp, [rsp + bytes];  push r10 */
void emit_drop_arguments(struct emitter *e, uint16_t bytes);

/*     mov gs:spill, reg                                    and    mov reg, gs:spill */
static inline void emit_spill(struct emitter *e, enum reg reg) {
    x86_on_thread(e, QWORD, X86_STORE, reg, offsetof(struct context, spill));
}

static inline void emit_unspill(struct emitter *e, enum reg reg) {
    x86_on_thread(e, QWORD, X86_LOAD, reg, offsetof(struct context, spill));
}

/* With the target in r10 and rcx spilled. Keeps r10.
 *     mov rcx, table / 8;  lea cx, [r10 + salt];  jmp [rcx * 8] */
void emit_table_jump(struct emitter *e, struct lookup_route route);

/* The other end of a table jump. Leaves rcx restored if this is the target.
 *           mov rcx, -target;  lea rcx, [rcx + r10];  jrcxz hit;  jmp next
 *     hit:  mov rcx, gs:spill
 * and among the cold code
 *     next: mov rcx, slot / 8;  jmp <what the slot holds now> */
void emit_landing(struct emitter *e, struct emitter *cold, uintptr_t target, const uintptr_t *slot);

/* Changes the flags, to "above" if the top frame has been abandoned.
 *     mov r10, gs:shadow_top;  cmp rsp, [r10] */
void emit_compare_with_frame(struct emitter *e);

/* Before and after a string instruction with a rep prefix; r10 must survive it. The condition is the one under which
 * the instruction goes on. An element that stops it is not a repetition.
 *     mov r10, rcx
 *     ...
 *           mov gs:spill, rax;  lahf;  seto al
 *           j<goes_on> add;  cmp r10, rcx;  je add;  dec r10
 *     add:  sub r10, rcx;  add gs:[counter], r10;  add r11, r10
 *           add al, 127;  sahf;  mov rax, gs:spill */
void emit_before_repeat(struct emitter *e);
void emit_after_repeat(struct emitter *e, uint32_t counter, enum x86_condition goes_on, enum x86_width count_width);

/* Changes the flags. Returns how many jumps it has left open in mismatches, at most size / 4 + 6.
 *     mov r10, code;  cmp dword [r10 + n], <those bytes now>;  jne ...;  ... */
unsigned emit_compare_code(struct emitter *e, const uint8_t *code, unsigned size, uint8_t **mismatches);

/*     mov dword gs:exit, number;  jmp leave */
void emit_exit_stub(struct emitter *e, uint32_t number, const uint8_t *leave);

/*     jmp [rip];  .quad destination */
void emit_far_jump(struct emitter *e, uintptr_t destination);
