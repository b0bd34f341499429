/* Translates vector instructions that the processor may lack, and reads the result back with Zydis. */
#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "engine/counters.h"
#include "engine/loader/library.h"
#include "engine/runtime/failure.h"
#include "engine/translate/copy_x86_64.h"
#include "engine/translate/unknown_x86_64.h"

/* What the engine's process provides. */
struct engine_settings run_settings;

struct library library_load(int file) {
    (void)file;
    return (struct library){0};
}

void *library_function(const struct library *library, const char *name) {
    (void)library;
    return dlsym(RTLD_DEFAULT, name);
}

void library_enter(void) {}
void library_leave(void) {}

void engine_fail(int error, const char *format, ...) {
    fail_msg("%s (%d)", format, error);
    abort();
}

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool disassemble(const uint8_t *bytes, struct decoded *decoded) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, bytes, LONGEST_INSTRUCTION, &decoded->instruction, decoded->operands));
}

enum { SAMPLES = 20000, SAMPLE_SIZE = 32 };

/* A valid VEX or EVEX instruction with a ModRM byte. */
static struct decoded random_vector_instruction(uint8_t bytes[SAMPLE_SIZE], unsigned *seed) {
    for (struct decoded decoded;;) {
        for (int index = 0; index < SAMPLE_SIZE; index++)
            bytes[index] = (uint8_t)(rand_r(seed) >> 8);
        bool is_evex = bytes[0] % 2;
        bytes[0] = is_evex ? 0x62 : 0xc4;
        bytes[1] = (uint8_t)((bytes[1] & 0xe0) | (1 + bytes[1] % 3));
        bytes[2] |= (is_evex ? 4 : 0) | (bytes[SAMPLE_SIZE - 1] % 2 ? 0x78 : 0);
        if (disassemble(bytes, &decoded) && (decoded.instruction.attributes & ZYDIS_ATTRIB_HAS_MODRM))
            return decoded;
    }
}

/* Follows the loads and stores around the copied instruction, by giving each register a value. */
struct machine {
    uint64_t registers[REGISTER_COUNT];
    uint64_t slots[sizeof(struct context) / sizeof(uint64_t)];
};

static int number_of(ZydisRegister name) {
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(whole) : -1;
}

/* Any other register stands for itself. */
static uint64_t value_of(const struct machine *machine, ZydisRegister name) {
    return number_of(name) < 0 ? name : machine->registers[number_of(name)];
}

static uint64_t meaning(const struct machine *machine, const ZydisDecodedOperand *operand, const uint8_t *end) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return value_of(machine, operand->reg.value);
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return operand->imm.value.u;
    return (operand->mem.base == ZYDIS_REGISTER_RIP ? (uintptr_t)end : value_of(machine, operand->mem.base)) +
           value_of(machine, operand->mem.index) * operand->mem.scale + (uint64_t)operand->mem.disp.value;
}

static void follow_move(struct machine *machine, const struct decoded *move, const uint8_t *end) {
    const ZydisDecodedOperand *to = &move->operands[0], *from = &move->operands[1];
    bool is_load = from->type == ZYDIS_OPERAND_TYPE_MEMORY && from->mem.segment == ZYDIS_REGISTER_GS;
    uint64_t value = is_load ? machine->slots[from->mem.disp.value / 8] : meaning(machine, from, end);
    if (to->type == ZYDIS_OPERAND_TYPE_MEMORY)
        machine->slots[to->mem.disp.value / 8] = value;
    else
        machine->registers[number_of(to->reg.value)] = value;
}

static void assert_same_operands(const uint8_t *bytes, const struct decoded *original, struct shape shape,
                                 uint8_t *cache) {
    const uint64_t total = 12345;
    struct machine native = {0};
    for (int reg = 0; reg < REGISTER_COUNT; reg++)
        native.registers[reg] = native.slots[reg] = UINT64_C(1000003) << reg;
    struct machine cached = native;
    cached.registers[R10] = 0;
    cached.registers[R11] = total;

    struct emitter emitter = {cache};
    struct stolen stolen = {0};
    copy_instruction(&emitter, &stolen, &(struct instruction){(uintptr_t)bytes, shape}, &(struct note){0});
    restore_total(&emitter, &stolen);
    int copies = 0;
    for (struct decoded step; cache < emitter.at;) {
        assert_true(disassemble(cache, &step));
        cache += step.instruction.length;
        if (step.instruction.mnemonic != original->instruction.mnemonic) {
            follow_move(&cached, &step, cache);
            continue;
        }
        copies++;
        for (int index = 0; index < original->instruction.operand_count; index++)
            assert_int_equal(meaning(&cached, &step.operands[index], cache),
                             meaning(&native, &original->operands[index], bytes + original->instruction.length));
    }
    assert_int_equal(copies, 1);
    assert_int_equal(cached.registers[R11], total);
    cached.registers[R10] = cached.slots[R10];
    cached.registers[R11] = cached.slots[R11];
    assert_memory_equal(cached.registers, native.registers, sizeof native.registers);
}

/* From the stack, the one cache is within reach of rip-relative operands, and the other is not. */
static void translate_samples(bool is_known) {
    static uint8_t far_cache[256];
    uint8_t near_cache[256], bytes[SAMPLE_SIZE];
    unsigned seed = 1;
    for (int sample = 0; sample < SAMPLES; sample++) {
        struct decoded original = random_vector_instruction(bytes, &seed);
        struct shape shape = is_known ? decode((uintptr_t)bytes, (uintptr_t)bytes + SAMPLE_SIZE).shape
                                      : describe_unknown(bytes, SAMPLE_SIZE);
        assert_int_equal(shape.kind, INSTRUCTION_PLAIN);
        assert_int_equal(shape.length, original.instruction.length);
        assert_same_operands(bytes, &original, shape, sample % 2 ? near_cache : far_cache);
    }
}

static void known_instructions_keep_their_operands(void **state) {
    (void)state;
    translate_samples(true);
}

static void so_they_do_without_the_decoder(void **state) {
    (void)state;
    translate_samples(false);
}

static void instructions_from_later_manuals_have_their_length(void **state) {
    (void)state;
    static const struct {
        uint8_t length, bytes[SAMPLE_SIZE];
    } samples[] = {
        {5, {0xc4, 0xe2, 0xe9, 0xb4, 0xcb}},             /* vpmadd52luq xmm1, xmm2, xmm3 */
        {9, {0xc4, 0xe2, 0x6b, 0x50, 0x0d, 1, 2, 3, 4}}, /* vpdpbssd xmm1, xmm2, [rip + n] */
        {7, {0xc4, 0xe2, 0xf9, 0xe6, 0x4c, 0x24, 8}},    /* cmpbexadd [rsp + 8], rcx, rax */
        {5, {0xc4, 0xe2, 0x7f, 0xcc, 0xca}},             /* vsha512msg1 ymm1, xmm2 */
        {6, {0xc4, 0xe3, 0x69, 0xde, 0xcb, 7}},          /* vsm3rnds2 xmm1, xmm2, xmm3, 7 */
        {5, {0x48, 0x0f, 0x38, 0xfc, 0x08}},             /* aadd [rax], rcx */
    };
    for (size_t index = 0; index < sizeof samples / sizeof *samples; index++) {
        uintptr_t address = (uintptr_t)samples[index].bytes;
        assert_int_equal(decode(address, address + SAMPLE_SIZE).shape.kind, INSTRUCTION_PLAIN);
        assert_int_equal(decode(address, address + SAMPLE_SIZE).shape.length, samples[index].length);
        assert_int_equal(decode(address, address + samples[index].length - 1).shape.kind, INSTRUCTION_CUT);
    }
}

int main(void) {
    decoder_init(-1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_instructions_keep_their_operands),
        cmocka_unit_test(so_they_do_without_the_decoder),
        cmocka_unit_test(instructions_from_later_manuals_have_their_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
