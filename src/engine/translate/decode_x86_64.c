#include "engine/translate/decode_x86_64.h"

#include "engine/translate/describe_x86_64.h"

enum { LONGEST_KEY = 7, SLOT_COUNT = 1 << 16, MOST_SHAPES = SLOT_COUNT / 2 };

struct known_shape {
    uint64_t key;
    struct shape shape;
};

static struct known_shape shapes[MOST_SHAPES];
static unsigned shape_count = 1;
static uint16_t slots[SLOT_COUNT];

/* No head is a prefix of another, so at most one length can match. These say which lengths are worth trying. */
static uint16_t one_byte_shapes[256];
static uint8_t head_lengths_by_first_two[1 << 16];

static uint64_t key_of(uint64_t bytes, unsigned length) {
    return bytes << (64 - 8 * length) | length;
}

static uint16_t *slot_of(uint64_t key) {
    for (uint16_t index = (uint16_t)(((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> 48);; index++)
        if (!slots[index] || shapes[slots[index]].key == key)
            return &slots[index];
}

static unsigned recall(uint64_t bytes) {
    unsigned found = one_byte_shapes[(uint8_t)bytes];
    for (unsigned lengths = head_lengths_by_first_two[(uint16_t)bytes]; lengths && !found; lengths &= lengths - 1)
        found = *slot_of(key_of(bytes, (unsigned)__builtin_ctz(lengths)));
    return found;
}

static void remember(uint64_t bytes, struct shape shape) {
    if (shape.kind >= INSTRUCTION_UNSUPPORTED || shape.head_length > LONGEST_KEY || shape_count == MOST_SHAPES)
        return;
    uint64_t key = key_of(bytes, shape.head_length);
    shapes[shape_count] = (struct known_shape){key, shape};
    if (shape.head_length == 1) {
        one_byte_shapes[(uint8_t)bytes] = (uint16_t)shape_count++;
    } else {
        head_lengths_by_first_two[(uint16_t)bytes] |= (uint8_t)(1 << shape.head_length);
        *slot_of(key) = (uint16_t)shape_count++;
    }
}

/* rol rdi by 3, 13, 61 and 51, which leaves it as it was;  xchg rbx, rbx */
static const uint8_t request[] = {0x48, 0xc1, 0xc7, 3,    0x48, 0xc1, 0xc7, 13,   0x48, 0xc1,
                                  0xc7, 61,   0x48, 0xc1, 0xc7, 51,   0x48, 0x87, 0xdb};

struct instruction decode(uintptr_t address, uintptr_t limit) {
    size_t available = limit - address;
    if (available < LONGEST_INSTRUCTION)
        return (struct instruction){address, describe((const uint8_t *)address, available)};
    uint64_t bytes;
    __builtin_memcpy(&bytes, (const void *)address, sizeof bytes);
    if (!__builtin_memcmp(&bytes, request, sizeof bytes) && available >= sizeof request &&
        !__builtin_memcmp((const void *)address, request, sizeof request))
        return (struct instruction){
            address, {sizeof request, INSTRUCTION_REQUEST, .operand = {.base = NO_REGISTER, .index = NO_REGISTER}}};
    unsigned known = recall(bytes);
    if (known)
        return (struct instruction){address, shapes[known].shape};
    struct shape shape = describe((const uint8_t *)address, LONGEST_INSTRUCTION);
    remember(bytes, shape);
    return (struct instruction){address, shape};
}

static int32_t read_dword(const uint8_t *bytes) {
    int32_t value;
    __builtin_memcpy(&value, bytes, sizeof value);
    return value;
}

static int32_t last_operand(const struct instruction *instruction) {
    const uint8_t *operand = instruction_bytes(instruction) + instruction->shape.head_length;
    return instruction->shape.length - instruction->shape.head_length == 1 ? (int8_t)*operand : read_dword(operand);
}

uintptr_t instruction_target(const struct instruction *instruction) {
    return instruction_end(instruction) + (uintptr_t)last_operand(instruction);
}

int32_t instruction_stack_step(const struct instruction *instruction) {
    int32_t step = (int32_t)instruction->shape.stack_step;
    return step % 2 ? step * last_operand(instruction) : step;
}

uintptr_t instruction_displacement(const struct instruction *instruction) {
    const struct shape *shape = &instruction->shape;
    const uint8_t *bytes = instruction_bytes(instruction) + shape->head_length;
    uintptr_t origin = is_rip_relative(shape) ? instruction_end(instruction) : 0;
    switch (shape->operand.displacement_size) {
    case 1:
        return (uintptr_t)((intptr_t)(int8_t)*bytes * shape->operand.displacement_unit);
    case 4:
        return origin + (uintptr_t)read_dword(bytes);
    case 8:
        return (uint32_t)read_dword(bytes) | (uintptr_t)read_dword(bytes + 4) << 32;
    default:
        return 0;
    }
}
