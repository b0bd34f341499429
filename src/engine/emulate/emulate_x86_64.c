#include "engine/emulate/emulate_x86_64.h"

#include "engine/calls/shadow_stack.h"
#include "engine/counters.h"
#include "engine/emulate/processor_x86_64.h"
#include "engine/runtime/failure.h"
#include "engine/runtime/format.h"
#include "engine/signals/signals.h"
#include "engine/translate/address_x86_64.h"

#include <errno.h>

enum { CODE_SEGMENT_64 = 0x33 };

static void set_edx_eax(uint64_t *registers, uint64_t value) {
    registers[RAX] = (uint32_t)value;
    registers[RDX] = value >> 32;
}

static uint64_t *register_operand(struct context *context, const struct shape *shape) {
    return &context->registers[__builtin_ctz(shape->registers)];
}

static bool read_words(uint64_t *words, unsigned count, uintptr_t address, size_t size) {
    for (unsigned index = 0; index < count; index++)
        if (guarded_copy(&words[index], (const void *)(address + index * size), size))
            return false;
    return true;
}

static bool push_return(uint64_t *stack_pointer, uint64_t address, size_t size) {
    const uint64_t selector = CODE_SEGMENT_64;
    *stack_pointer -= 2 * size;
    return !guarded_copy((void *)(*stack_pointer + size), &selector, size) &&
           !guarded_copy((void *)*stack_pointer, &address, size);
}

/* Returns false if memory could not be reached. */
static bool transfer_far(struct thread *thread, const struct instruction *instruction) {
    enum { TARGET, SELECTOR, FLAGS, STACK_POINTER, WORDS };
    const struct shape *shape = &instruction->shape;
    struct context *context = &thread->context;
    uint64_t words[WORDS] = {0}, stack_pointer = context->registers[RSP];
    size_t size = shape->operand_size;
    bool is_return = shape->emulation == EMULATE_FAR_RETURN || shape->emulation == EMULATE_IRET;
    uintptr_t source = is_return ? stack_pointer : address_value(address_of_operand(instruction), context);
    if (!read_words(words, shape->emulation == EMULATE_IRET ? WORDS : 1, source, size) ||
        !read_words(&words[SELECTOR], 1, source + size, sizeof(uint16_t)))
        return false;
    if ((uint16_t)words[SELECTOR] != CODE_SEGMENT_64) {
        char bytes[3 * LONGEST_INSTRUCTION + 1];
        format_bytes(bytes, sizeof bytes, instruction_bytes(instruction), shape->length);
        engine_fail(0, "the program leaves 64-bit mode, which cannot be translated, at 0x%lx:%s", instruction->address,
                    bytes);
    }

    if (shape->emulation == EMULATE_FAR_CALL && !push_return(&stack_pointer, thread->pc, size))
        return false;
    if (shape->emulation == EMULATE_FAR_RETURN) {
        const uint8_t *dropped = instruction_bytes(instruction) + shape->head_length;
        stack_pointer += 2 * size + (shape->length > shape->head_length ? dropped[0] | dropped[1] << 8 : 0);
    }
    if (shape->emulation == EMULATE_IRET) {
        context->rflags = RFLAGS_INITIAL | (words[FLAGS] & RFLAGS_RESTORED);
        stack_pointer = words[STACK_POINTER];
    }
    context->registers[RSP] = stack_pointer;
    thread->pc = words[TARGET];
    return true;
}

static void emulate_far_transfer(struct thread *thread, const struct instruction *instruction) {
    struct code_id site = place_at(instruction->address).id;
    thread->context.resume = 0;
    if (transfer_far(thread, instruction)) {
        shadow_stack_land(thread, &site);
    } else {
        thread->pc = instruction->address;
        counters_adjust(thread, site, 0, -1);
        signals_raise_bad_frame(thread);
    }
}

void emulate_instruction(struct thread *thread, uintptr_t site) {
    struct context *context = &thread->context;
    uint64_t *registers = context->registers;
    struct instruction instruction = decode(site, thread->pc);
    uint64_t mask = instruction.shape.operand_size == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
    switch (instruction.shape.emulation) {
    case EMULATE_CPUID: {
        struct cpuid_answer answer = processor_identify((uint32_t)registers[RAX], (uint32_t)registers[RCX]);
        registers[RAX] = answer.eax;
        registers[RBX] = answer.ebx;
        registers[RCX] = answer.ecx;
        registers[RDX] = answer.edx;
        break;
    }
    case EMULATE_XGETBV:
        set_edx_eax(registers, processor_fixed_features());
        break;
    case EMULATE_RDTSCP:
        registers[RCX] = 0;
        /* fall through */
    case EMULATE_RDTSC:
        set_edx_eax(registers, processor_fixed_time_stamp());
        break;
    case EMULATE_RDGSBASE:
        *register_operand(context, &instruction.shape) = context->gs_base & mask;
        break;
    case EMULATE_WRGSBASE:
        context->gs_base = *register_operand(context, &instruction.shape) & mask;
        break;
    default:
        emulate_far_transfer(thread, &instruction);
    }
}

bool emulate_vsyscall(struct thread *thread) {
    uint64_t *registers = thread->context.registers, return_address;
    if (!is_vsyscall(thread->pc) || guarded_copy(&return_address, (const void *)registers[RSP], sizeof return_address))
        return false;
    /* Where the kernel has no such function, the fault handler makes this call fail. */
    long result = ((long (*)(uint64_t, uint64_t, uint64_t))thread->pc)(registers[RDI], registers[RSI], registers[RDX]);
    if (result == -EFAULT)
        return false;
    registers[RAX] = (uint64_t)result;
    registers[RSP] += sizeof return_address;
    thread->pc = return_address;
    return true;
}
