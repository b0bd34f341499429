#include "unwind/simulate_x86_64.h"

#include <Zydis/Zydis.h>

#include "base/map.h"

enum { MAX_INSTRUCTIONS = 2000, MAX_PROLOGUE = 48, MAX_STORES = 12, MAX_OPEN_PATHS = 16 };

/* What a register held at the start plus an offset, or the word that was at that address. */
struct value {
    enum { VALUE_UNKNOWN, VALUE_SUM, VALUE_LOADED } kind;
    unsigned base;
    int64_t offset;
};

struct store {
    struct value address;
    struct value value;
};

struct path {
    uint64_t address;
    struct value registers[DWARF_REGISTERS + 1]; /* the last takes what is written to any other register */
    struct store stores[MAX_STORES];
    size_t store_count;
};

struct instruction {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static struct path path_from(uint64_t address) {
    struct path path = {.address = address};
    for (unsigned number = 0; number < DWARF_RIP; number++)
        path.registers[number] = (struct value){VALUE_SUM, number, 0};
    return path;
}

static bool fetch(const struct machine_code *code, struct path *path, struct instruction *instruction) {
    ZydisDecoder decoder;
    bool is_wide = code->word_size == 8;
    ZydisDecoderInit(&decoder, is_wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
                     is_wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    struct span rest = span_from(code->bytes, path->address - code->address);
    if (rest.size == 0 || ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, rest.bytes, rest.size, &instruction->decoded,
                                                             instruction->operands)))
        return false;
    path->address += instruction->decoded.length;
    return true;
}

static unsigned register_number(ZydisRegister part) {
    static const uint8_t by_encoding[] = {DWARF_RAX, DWARF_RCX, DWARF_RDX, DWARF_RBX,
                                          DWARF_RSP, DWARF_RBP, DWARF_RSI, DWARF_RDI};
    unsigned encoding = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part) - ZYDIS_REGISTER_RAX;
    return encoding < DWARF_R8 ? by_encoding[encoding] : encoding < DWARF_RIP ? encoding : DWARF_REGISTERS;
}

static struct value plus(struct value value, int64_t offset) {
    return value.kind == VALUE_SUM ? (struct value){VALUE_SUM, value.base, value.offset + offset} : (struct value){0};
}

static struct store *find_store(struct path *path, struct value address) {
    for (size_t i = 0; i < path->store_count; i++)
        if (path->stores[i].address.base == address.base && path->stores[i].address.offset == address.offset)
            return &path->stores[i];
    return NULL;
}

static struct value load(struct path *path, struct value address) {
    if (address.kind != VALUE_SUM)
        return (struct value){0};
    const struct store *store = find_store(path, address);
    return store ? store->value : (struct value){VALUE_LOADED, address.base, address.offset};
}

/* Only the stack matters, and a function saves its caller's registers before it stores anything else. */
static void store(struct path *path, struct value address, struct value value) {
    if (address.kind != VALUE_SUM || (address.base != DWARF_RSP && address.base != DWARF_RBP))
        return;
    struct store *slot = find_store(path, address);
    if (!slot && path->store_count < MAX_STORES)
        slot = &path->stores[path->store_count++];
    if (slot)
        *slot = (struct store){address, value};
}

static struct value address_of(const struct path *path, const ZydisDecodedOperand *operand) {
    unsigned base = register_number(operand->mem.base);
    if (base == DWARF_REGISTERS || operand->mem.index != ZYDIS_REGISTER_NONE)
        return (struct value){0};
    return plus(path->registers[base], operand->mem.disp.value);
}

static struct value read_operand(struct path *path, const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && register_number(operand->reg.value) < DWARF_REGISTERS)
        return path->registers[register_number(operand->reg.value)];
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? load(path, address_of(path, operand)) : (struct value){0};
}

static void write_operand(struct path *path, const ZydisDecodedOperand *operand, struct value value) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        path->registers[register_number(operand->reg.value)] = value;
    else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        store(path, address_of(path, operand), value);
}

static struct value pop(struct path *path, unsigned word_size) {
    struct value value = load(path, path->registers[DWARF_RSP]);
    path->registers[DWARF_RSP] = plus(path->registers[DWARF_RSP], word_size);
    return value;
}

/* False if it is not one of the instructions that build and take down frames. */
static bool track(struct path *path, const struct instruction *instruction, unsigned word_size) {
    const ZydisDecodedOperand *first = &instruction->operands[0];
    const ZydisDecodedOperand *second = &instruction->operands[1];
    if (instruction->decoded.operand_width != 8 * word_size)
        return false;
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        store(path, plus(path->registers[DWARF_RSP], -(int64_t)word_size), read_operand(path, first));
        path->registers[DWARF_RSP] = plus(path->registers[DWARF_RSP], -(int64_t)word_size);
        return true;
    case ZYDIS_MNEMONIC_POP:
        write_operand(path, first, pop(path, word_size));
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        path->registers[DWARF_RSP] = path->registers[DWARF_RBP];
        path->registers[DWARF_RBP] = pop(path, word_size);
        return true;
    case ZYDIS_MNEMONIC_MOV:
        write_operand(path, first, read_operand(path, second));
        return true;
    case ZYDIS_MNEMONIC_LEA:
        write_operand(path, first, address_of(path, second));
        return true;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB: {
        if (second->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return false;
        int64_t sign = instruction->decoded.mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1;
        write_operand(path, first, plus(read_operand(path, first), sign * second->imm.value.s));
        return true;
    }
    default:
        return false;
    }
}

static void execute(struct path *path, const struct instruction *instruction, unsigned word_size) {
    if (instruction->decoded.meta.category == ZYDIS_CATEGORY_CALL) {
        for (unsigned number = 0; number < DWARF_RIP; number++)
            if (number != DWARF_RSP && !(callee_saved_registers(word_size) >> number & 1))
                path->registers[number] = (struct value){0};
    } else if (!track(path, instruction, word_size)) {
        for (size_t i = 0; i < instruction->decoded.operand_count; i++)
            if (instruction->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
                write_operand(path, &instruction->operands[i], (struct value){0});
    }
}

static bool rule_at_return(struct path *path, unsigned word_size, struct rule *rule) {
    struct value top = path->registers[DWARF_RSP];
    struct value target = load(path, top);
    if (target.kind != VALUE_LOADED || target.base != top.base || target.offset != top.offset ||
        top.offset > INT32_MAX / 2 || top.offset < (top.base == DWARF_RSP ? 0 : INT32_MIN))
        return false;
    *rule = (struct rule){
        .kind = RULE_OFFSETS, .cfa_register = (uint8_t)top.base, .cfa_offset = (int32_t)(top.offset + word_size)};
    for (unsigned number = 0; number < DWARF_RIP; number++) {
        struct value value = path->registers[number];
        if (!(callee_saved_registers(word_size) >> number & 1))
            continue;
        if (value.kind == VALUE_SUM && value.base == number && value.offset == 0)
            rule->kept_registers |= 1U << number;
        else if (value.kind == VALUE_LOADED && value.base == top.base)
            rule_save_register(rule, number, value.offset - rule->cfa_offset);
    }
    return true;
}

/* A call that is followed by another function, or by padding, does not return. */
static bool has_run_off_the_end(const struct machine_code *code, uint64_t address) {
    const struct code_range *range = code->functions ? function_map_find(code->functions, address) : NULL;
    if (!range)
        return false;
    const struct code_function *function = &code->functions->functions.items[range->function];
    return address == function->entry || (range->start == function->entry && address >= range->start + function->size);
}

/* As in a PLT, and unlike a switch's. */
static bool is_jump_through_got(const struct machine_code *code, const ZydisDecodedOperand *target) {
    return target->type == ZYDIS_OPERAND_TYPE_MEMORY && target->mem.index == ZYDIS_REGISTER_NONE &&
           (target->mem.base == ZYDIS_REGISTER_RIP || code->word_size == 4) && code->functions;
}

struct exploration {
    const struct machine_code *code;
    bool skips_forward;
    struct map visited;
    struct path open[MAX_OPEN_PATHS];
    size_t open_count;
};

/* Goes one way, and leaves the other for later. */
static void branch(struct exploration *exploration, struct path *path, int64_t distance) {
    enum { NEARBY = 200 };
    bool is_taken = distance > 0 && exploration->skips_forward && exploration->visited.count > NEARBY;
    if (exploration->open_count < MAX_OPEN_PATHS) {
        struct path *other = &exploration->open[exploration->open_count++];
        *other = *path;
        other->address += is_taken ? 0 : (uint64_t)distance;
    }
    path->address += is_taken ? (uint64_t)distance : 0;
}

/* True if the path comes to a return. */
static bool follow(struct exploration *exploration, struct path *path) {
    const struct machine_code *code = exploration->code;
    struct instruction instruction;
    while (exploration->visited.count < MAX_INSTRUCTIONS &&
           map_get(&exploration->visited, path->address) == MAP_MISSING) {
        map_set(&exploration->visited, path->address, 0);
        if (!fetch(code, path, &instruction))
            return false;
        const ZydisDecodedOperand *target = &instruction.operands[0];
        ZydisMnemonic mnemonic = instruction.decoded.mnemonic;
        if (mnemonic == ZYDIS_MNEMONIC_RET)
            return true;
        if (mnemonic == ZYDIS_MNEMONIC_HLT || mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_INT3)
            return false;
        if (mnemonic == ZYDIS_MNEMONIC_JMP) {
            if (target->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
                return is_jump_through_got(code, target);
            path->address += target->imm.value.u;
            continue;
        }
        execute(path, &instruction, code->word_size);
        if (instruction.decoded.meta.category == ZYDIS_CATEGORY_COND_BR)
            branch(exploration, path, target->imm.value.s);
        if ((mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_SYSCALL) &&
            has_run_off_the_end(code, path->address))
            return false;
    }
    return false;
}

enum search { SEARCH_FOUND, SEARCH_FAILED, SEARCH_TOO_LONG };

static enum search explore(const struct machine_code *code, uint64_t address, bool skips_forward, struct rule *rule) {
    struct exploration exploration = {code, skips_forward, .open = {path_from(address)}, .open_count = 1};
    bool is_found = false;
    while (exploration.open_count > 0 && !is_found) {
        struct path path = exploration.open[--exploration.open_count];
        is_found = follow(&exploration, &path) && rule_at_return(&path, code->word_size, rule);
    }
    bool is_too_long = exploration.visited.count >= MAX_INSTRUCTIONS;
    map_deinit(&exploration.visited);
    return is_found ? SEARCH_FOUND : is_too_long ? SEARCH_TOO_LONG : SEARCH_FAILED;
}

/* A forward branch often leads to a call that does not return, so it comes second. But in long, unrolled assembly, such
 * as a BLAS kernel, it skips a loop. */
bool simulate_to_return(const struct machine_code *code, uint64_t address, struct rule *rule) {
    enum search search = explore(code, address, false, rule);
    return (search == SEARCH_TOO_LONG ? explore(code, address, true, rule) : search) == SEARCH_FOUND;
}

uint64_t simulate_prologue(const struct machine_code *code, uint64_t entry) {
    struct path path = path_from(entry);
    struct instruction instruction;
    int64_t lowest = 0;
    for (int i = 0; i < MAX_PROLOGUE && fetch(code, &path, &instruction); i++) {
        if (instruction.decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
            break;
        execute(&path, &instruction, code->word_size);
        struct value top = path.registers[DWARF_RSP];
        if (top.kind == VALUE_SUM && top.base == DWARF_RSP && top.offset < lowest)
            lowest = top.offset;
    }
    return (uint64_t)-lowest;
}
