#include "engine/translate/plt.h"

bool plt_trace(const struct place *place, struct plt_path *path) {
    if (!place->is_plt || region_is_volatile(place->region))
        return false;
    path->instruction_count = 0;
    path->is_lazy = false;
    uintptr_t address = place->address;
    while (path->instruction_count < PLT_MOST_INSTRUCTIONS && region_at(address) == place->region) {
        struct instruction instruction = decode(address, place->region->end);
        address = instruction_end(&instruction);
        path->steps[path->instruction_count++].instruction = instruction;
        if (instruction.shape.kind == INSTRUCTION_INDIRECT_JUMP)
            return is_rip_relative(&instruction.shape);
        if (instruction.shape.kind == INSTRUCTION_JUMP) {
            address = instruction_target(&instruction);
        } else if (instruction.shape.plt_role == PLT_ARGUMENT) {
            path->is_lazy |= instruction.shape.alters_stack;
        } else if (instruction.shape.plt_role != PLT_MARKER) {
            return false;
        }
    }
    return false;
}
