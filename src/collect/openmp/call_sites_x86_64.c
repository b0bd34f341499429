#include "collect/openmp/call_sites_x86_64.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "base/memory.h"
#include "resolve/imports.h"

enum { MAX_STUB_INSTRUCTIONS = 3, MAX_TAIL_CALLS = 4, REGISTERS = 16, RDX = 2, RDI = 7 };

/* A call, or a jump out of its function. */
struct transfer {
    uint64_t end;
    uint64_t target; /* a function of the same binary, or 0 */
    bool is_jump;
    struct call_site site;
};

typedef ARRAY(struct transfer) transfer_list;

struct call_sites {
    const struct elf_file *file;
    const struct function_map *functions;
    struct imports imports;
    struct map scanned_by_start;
    ARRAY(transfer_list) scanned;
};

struct instruction {
    uint64_t address;
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct call_sites *call_sites_create(const struct binary *binary) {
    const struct elf_file *file = binary_file(binary);
    if (file->word_size != sizeof(uint64_t) || elf_file_was_overwritten(file))
        return NULL;
    struct call_sites *sites = must_calloc(1, sizeof *sites);
    sites->file = file;
    sites->functions = binary_functions(binary);
    imports_init(&sites->imports, file);
    return sites;
}

void call_sites_destroy(struct call_sites *sites) {
    if (!sites)
        return;
    array_for_each (transfers, &sites->scanned)
        array_deinit(transfers);
    array_deinit(&sites->scanned);
    map_deinit(&sites->scanned_by_start);
    imports_deinit(&sites->imports);
    free(sites);
}

static bool decode(const struct call_sites *sites, uint64_t address, struct instruction *instruction) {
    struct span code = elf_file_bytes_at(sites->file, address);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    instruction->address = address;
    return code.size && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes, code.size, &instruction->info,
                                                            instruction->operands));
}

/* Of a relative or absolute operand; otherwise 0. */
static uint64_t operand_address(const struct instruction *instruction, size_t index) {
    ZyanU64 address = 0;
    ZydisCalcAbsoluteAddress(&instruction->info, &instruction->operands[index], instruction->address, &address);
    return address;
}

static int register_number(const ZydisDecodedOperand *operand) {
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return -1;
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(whole) : -1;
}

static bool is_function_entry(const struct call_sites *sites, uint64_t address) {
    const struct code_range *range = function_map_find(sites->functions, address);
    return range && !range->is_plt && sites->functions->functions.items[range->function].entry == address;
}

/* Follows function addresses through the registers in the order of the code, which is enough for one that is loaded
 * just before its call, or once before a loop. */
static void track_functions(const struct call_sites *sites, const struct instruction *instruction, uint64_t *held) {
    const ZydisDecodedOperand *source = &instruction->operands[1];
    bool is_lea = instruction->info.mnemonic == ZYDIS_MNEMONIC_LEA;
    if (!is_lea && instruction->info.mnemonic != ZYDIS_MNEMONIC_MOV)
        return;
    int to = register_number(&instruction->operands[0]), from = register_number(source);
    uint64_t value = is_lea                                         ? operand_address(instruction, 1)
                     : source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? source->imm.value.u
                     : from >= 0                                    ? held[from]
                                                                    : 0;
    if (to >= 0)
        held[to] = is_function_entry(sites, value) ? value : 0;
}

static uint64_t slot_of_stub(const struct call_sites *sites, uint64_t address) {
    struct instruction instruction;
    for (int i = 0; i < MAX_STUB_INSTRUCTIONS && decode(sites, address, &instruction); i++) {
        if (instruction.info.mnemonic == ZYDIS_MNEMONIC_JMP)
            return operand_address(&instruction, 0);
        address += instruction.info.length;
    }
    return 0;
}

/* NULL if it is not known. The caller frees it. */
static char *name_callee(const struct call_sites *sites, const struct instruction *instruction,
                         struct transfer *transfer) {
    uint64_t address = operand_address(instruction, 0);
    if (instruction->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        char *name = address ? imports_name_at(&sites->imports, address) : NULL;
        transfer->site.is_through_pointer = !name;
        return name;
    }
    const struct code_range *range = function_map_find(sites->functions, address);
    if (range && range->is_plt)
        return imports_name_at(&sites->imports, slot_of_stub(sites, address));
    transfer->target = range ? address : 0;
    const char *symbol = range ? function_map_symbol(sites->functions, range->function) : "";
    return is_openmp_symbol(symbol) ? must_strdup(symbol) : NULL;
}

static struct transfer describe(const struct call_sites *sites, const struct instruction *instruction,
                                const uint64_t *held) {
    struct transfer transfer = {.end = instruction->address + instruction->info.length,
                                .is_jump = instruction->info.meta.category != ZYDIS_CATEGORY_CALL,
                                .site.is_known = true};
    CLEANUP_FREE char *name = name_callee(sites, instruction, &transfer);
    transfer.site.activity = name ? openmp_entry_named(name) : NULL;
    if (name && transfer.site.activity == &openmp_joining)
        transfer.site.body = held[strncmp(name, "GOMP_", strlen("GOMP_")) == 0 ? RDI : RDX];
    return transfer;
}

static bool leaves_range(const struct instruction *instruction, const struct code_range *range) {
    ZydisInstructionCategory category = instruction->info.meta.category;
    if (category != ZYDIS_CATEGORY_UNCOND_BR && category != ZYDIS_CATEGORY_COND_BR)
        return false;
    uint64_t target = operand_address(instruction, 0);
    return target < range->start || target >= range->end;
}

static transfer_list transfers_around(struct call_sites *sites, uint64_t address) {
    const struct code_range *range = function_map_find(sites->functions, address);
    if (!range)
        return (transfer_list){0};
    uint32_t index = map_get_or_set(&sites->scanned_by_start, range->start, (uint32_t)sites->scanned.count);
    if (index < sites->scanned.count)
        return sites->scanned.items[index];
    transfer_list transfers = {0};
    uint64_t held[REGISTERS] = {0};
    struct instruction instruction;
    uint64_t end = elf_file_was_overwritten(sites->file) ? range->start : range->end;
    for (uint64_t at = range->start; at < end && decode(sites, at, &instruction); at += instruction.info.length) {
        bool is_call = instruction.info.meta.category == ZYDIS_CATEGORY_CALL;
        if (is_call || leaves_range(&instruction, range))
            array_push(&transfers, describe(sites, &instruction, held));
        if (is_call)
            held[RDI] = held[RDX] = 0;
        track_functions(sites, &instruction, held);
    }
    array_push(&sites->scanned, transfers);
    return transfers;
}

/* Of several jumps into the runtime, only what they agree on is known. */
static void follow_tail_calls(struct call_sites *sites, uint64_t function, int depth, struct call_site *site) {
    transfer_list transfers = transfers_around(sites, function);
    array_for_each (transfer, &transfers) {
        const struct call_site *next = &transfer->site;
        if (!transfer->is_jump)
            continue;
        if (!next->activity && transfer->target && depth < MAX_TAIL_CALLS) {
            follow_tail_calls(sites, transfer->target, depth + 1, site);
        } else if (next->activity && !site->activity) {
            *site = *next;
            site->jump = transfer->end - 1;
        } else if (next->activity) {
            site->activity = site->activity == next->activity ? site->activity : &openmp_unknown;
            site->body = site->body == next->body ? site->body : 0;
        }
    }
}

struct call_site call_sites_find(struct call_sites *sites, uint64_t address) {
    transfer_list transfers = transfers_around(sites, address);
    array_for_each (transfer, &transfers) {
        if (transfer->end != address + 1 || transfer->is_jump)
            continue;
        struct call_site site = transfer->site;
        if (!site.activity && transfer->target)
            follow_tail_calls(sites, transfer->target, 1, &site);
        return site;
    }
    return (struct call_site){0};
}
