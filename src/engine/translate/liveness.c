#include "engine/translate/liveness.h"

#include "engine/translate/decode_x86_64.h"

enum { MOST_INSTRUCTIONS = 32, MOST_BRANCHES = 2 };

static bool look_ahead(const struct region *region, uintptr_t address, unsigned unreplaced, bool live_on_return,
                       int branches) {
    if (!region || region_is_volatile(region))
        return true;
    for (int step = 0; step < MOST_INSTRUCTIONS && address >= region->start && address < region->end; step++) {
        struct instruction instruction = decode(address, region->end);
        if (instruction.shape.flags_read & unreplaced)
            return true;
        unreplaced &= ~instruction.shape.flags_replaced;
        if (!unreplaced)
            return false;
        switch (instruction.shape.kind) {
        case INSTRUCTION_PLAIN:
        case INSTRUCTION_REPEATED:
            /* Code that works on its stack may not return to where it was called from. */
            live_on_return |= instruction.shape.alters_stack;
            address = instruction_end(&instruction);
            break;
        case INSTRUCTION_BRANCH:
            if (!branches-- ||
                look_ahead(region, instruction_target(&instruction), unreplaced, live_on_return, branches))
                return true;
            address = instruction_end(&instruction);
            break;
        case INSTRUCTION_CALL:
            live_on_return = true;
            /* fall through */
        case INSTRUCTION_JUMP:
            address = instruction_target(&instruction);
            break;
        case INSTRUCTION_INDIRECT_JUMP:
            /* Lazy binding destroys the flags, so no program passes them through a PLT. */
            return !place_at(address).is_plt;
        case INSTRUCTION_RETURN:
            return live_on_return;
        default:
            return true;
        }
    }
    return true;
}

bool flags_are_live(const struct region *region, uintptr_t address, bool live_on_return) {
    return look_ahead(region, address, FLAG_ALL, live_on_return, 0);
}

bool some_flags_are_live(const struct region *region, uintptr_t address, unsigned flags) {
    return look_ahead(region, address, flags, true, MOST_BRANCHES);
}
