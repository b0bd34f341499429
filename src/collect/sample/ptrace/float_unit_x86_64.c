#include "collect/sample/ptrace/float_unit_x86_64.h"

#include <Zydis/Zydis.h>
#include <string.h>
#include <sys/ptrace.h>

#include "collect/sample/ptrace/tracee_x86_64.h"

/* The bits of MXCSR's flags, and of the x87's flags and masks. MXCSR has its masks further up. */
enum { INVALID = 0x01, DIVIDE = 0x04, OVERFLOW = 0x08, UNDERFLOW = 0x10, INEXACT = 0x20, ALL_FLAGS = 0x3f };
enum { MASK_SHIFT = 7 };

static const unsigned flags_by_kind[FPE_KINDS] = {INVALID, DIVIDE, OVERFLOW, UNDERFLOW};

static unsigned flags_of(unsigned kinds) {
    unsigned flags = 0;
    for (int kind = 0; kind < FPE_KINDS; kind++)
        flags |= kinds >> kind & 1 ? flags_by_kind[kind] : 0;
    return flags;
}

static unsigned kinds_of(unsigned flags) {
    unsigned kinds = 0;
    for (int kind = 0; kind < FPE_KINDS; kind++)
        kinds |= flags & flags_by_kind[kind] ? 1U << kind : 0;
    return kinds;
}

/* Returns the kinds that now trap for tacho. Those that the program has enabled stay as they are. */
static unsigned set_masks(struct user_fpregs_struct *state, unsigned kinds) {
    unsigned free_kinds = kinds_of(state->cwd);
    state->mxcsr |= flags_of(free_kinds) << MASK_SHIFT;
    state->mxcsr &= ~(flags_of(free_kinds & kinds) << MASK_SHIFT);
    return free_kinds & kinds;
}

/* An exact subnormal result traps and sets the underflow flag, which natively it leaves alone, so it must be known
 * whether the program has cleared that flag. The x87's inexact flag is the witness: no trap touches it, fenv.h clears,
 * saves and restores it with the others, and it does not show, since every underflow is inexact too. */
static void note_underflow_flag(struct float_unit *unit, struct user_fpregs_struct *state) {
    if (state->mxcsr & UNDERFLOW) {
        unit->has_underflowed = true;
        state->swd |= state->mxcsr & state->cwd & INEXACT;
    } else if (state->swd & INEXACT) {
        unit->has_underflowed = false;
    }
}

static bool had_underflow_flag(const struct float_unit *unit, const struct user_fpregs_struct *state) {
    return unit->has_underflowed && (state->mxcsr & state->swd & INEXACT);
}

struct float_gap float_unit_arm(struct float_unit *unit, pid_t tid, unsigned kinds) {
    struct user_fpregs_struct before;
    if (ptrace(PTRACE_GETFPREGS, tid, NULL, &before) != 0) {
        unit->armed = 0;
        return (struct float_gap){0};
    }
    struct user_fpregs_struct state = before;
    unsigned masked = unit->armed & kinds_of(state.mxcsr >> MASK_SHIFT);
    note_underflow_flag(unit, &state);
    unit->armed = set_masks(&state, kinds);
    if (state.mxcsr != before.mxcsr || state.swd != before.swd)
        ptrace(PTRACE_SETFPREGS, tid, NULL, &state);
    return (struct float_gap){masked, masked & kinds_of(state.mxcsr)};
}

bool float_unit_disarm(pid_t tid) {
    struct user_fpregs_struct state;
    if (ptrace(PTRACE_GETFPREGS, tid, NULL, &state) != 0)
        return false;
    unsigned before = state.mxcsr;
    set_masks(&state, 0);
    return state.mxcsr != before && ptrace(PTRACE_SETFPREGS, tid, NULL, &state) == 0;
}

/* The signal's code would name the wrong kind once sticky flags are set, so the step starts with none. If the trap is
 * the program's own, it comes again. */
struct float_step float_unit_step(struct float_unit *unit, pid_t tid, unsigned kinds) {
    const struct float_step gone = {.signal = -1};
    struct user_fpregs_struct state;
    if (ptrace(PTRACE_GETFPREGS, tid, NULL, &state) != 0)
        return gone;
    unsigned sticky = state.mxcsr & ALL_FLAGS;
    if (!(state.mxcsr >> MASK_SHIFT & UNDERFLOW) && (state.cwd & UNDERFLOW) && !had_underflow_flag(unit, &state))
        sticky &= ~(unsigned)UNDERFLOW;
    state.mxcsr &= ~(unsigned)ALL_FLAGS;
    set_masks(&state, 0);
    ptrace(PTRACE_SETFPREGS, tid, NULL, &state);

    int signal = tracee_step(tid);
    if (signal < 0 || ptrace(PTRACE_GETFPREGS, tid, NULL, &state) != 0)
        return gone;
    struct float_step step = {kinds_of(state.mxcsr), signal};
    state.mxcsr |= sticky;
    note_underflow_flag(unit, &state);
    unit->armed = set_masks(&state, signal ? 0 : kinds);
    ptrace(PTRACE_SETFPREGS, tid, NULL, &state);
    return step;
}

static bool can_give_nan(ZydisMnemonic mnemonic) {
    static const char *const others[] = {"comi", "cmp", "min", "max", "2si", "2pi", "2dq", "2qq", "2u", "2w"};
    for (size_t i = 0; i < LENGTH_OF(others); i++)
        if (strstr(ZydisMnemonicGetString(mnemonic), others[i]))
            return false;
    return true;
}

struct float_instruction float_instruction_at(pid_t tid, uint64_t address) {
    uint64_t words[8];
    size_t count = 0;
    while (count < LENGTH_OF(words) && tracee_peek(tid, address + count * sizeof *words, &words[count], 1))
        count++;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction next;
    struct float_instruction instruction = {.can_give_nan = true};
    for (size_t offset = 0; ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, (const char *)words + offset,
                                                                       count * sizeof *words - offset, &next));
         offset += next.length) {
        if (!offset)
            instruction.can_give_nan = can_give_nan(next.mnemonic);
        instruction.only_sets_flags |= next.mnemonic == ZYDIS_MNEMONIC_FNSTENV;
    }
    return instruction;
}
