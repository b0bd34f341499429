#include "annotate/listing.h"

#include <inttypes.h>

#include "analyse/labels.h"
#include "annotate/executions.h"
#include "base/memory.h"

static int compare_calls(const void *left_row, const void *right_row) {
    const struct call_row *left = left_row;
    const struct call_row *right = right_row;
    return COMPARE(cost_size(right->cost), cost_size(left->cost)) ?: COMPARE(right->calls, left->calls) ?: COMPARE(left->callee, right->callee);
}

void call_rows_sort(call_rows *rows) {
    array_sort(rows, compare_calls);
}

static int compare_with_instruction(const void *wanted, const void *item) {
    uint64_t address = *(const uint64_t *)wanted;
    const struct listed_instruction *instruction = item;
    return address < instruction->address ? -1 : address - instruction->address >= instruction->decoded.length;
}

struct listed_instruction *listing_find(const struct listing *listing, uint64_t address) {
    if (!listing->instructions.count)
        return NULL;
    return bsearch(&address, listing->instructions.items, listing->instructions.count,
                   sizeof *listing->instructions.items, compare_with_instruction);
}

/* The padding at its end is left out, unless the profile has something to say of it. */
static void add_range(struct listing *listing, const struct code_range *range, const struct map *costed) {
    const struct elf_file *file = binary_file(listing->binary->binary);
    size_t kept = listing->instructions.count;
    struct span code = elf_file_bytes_at(file, range->start);
    size_t size = code.size < range->end - range->start ? code.size : range->end - range->start;
    while (size && code.bytes[size - 1] == 0)
        size--;
    for (uint64_t address = range->start; address < range->start + size;) {
        struct listed_instruction instruction = {address, decode_instruction(file, address), .executions = ABSENT};
        array_push(&listing->instructions, instruction);
        if (instruction.decoded.flow != FLOW_PADDING || map_get(costed, address) != MAP_MISSING)
            kept = listing->instructions.count;
        address += instruction.decoded.length;
    }
    listing->instructions.count = kept;
}

/* Another tool may have drawn functions differently, so the code is that of every function with one of its costs. */
static void add_code(struct listing *listing, const struct ledger_function *function) {
    const struct function_map *map = binary_functions(listing->binary->binary);
    CLEANUP_MAP struct map costed = {0};
    CLEANUP_FREE bool *is_wanted = must_calloc(map->functions.count, sizeof *is_wanted);
    array_for_each (entry, function) {
        const struct code_range *range = function_map_find(map, entry->place.address);
        map_set(&costed, entry->place.address, true);
        if (range && entry->place.address)
            is_wanted[range->function] = true;
    }
    array_for_each (range, &map->ranges)
        if (is_wanted[range->function])
            add_range(listing, range, &costed);
}

static void add_jumps(struct listing *listing) {
    struct listed_instruction *first = listing->instructions.items;
    array_for_each (instruction, &listing->instructions) {
        bool is_jump = instruction->decoded.target && instruction->decoded.flow != FLOW_CALL;
        struct listed_instruction *target = is_jump ? listing_find(listing, instruction->decoded.target) : NULL;
        if (!target)
            continue;
        target->is_jump_target = true;
        array_push(&listing->jumps, (struct listed_jump){.from = instruction - first, .to = target - first});
    }
}

static void add_call(struct listed_instruction *instruction, const struct ledger_entry *entry, int64_t most) {
    struct call_row *row = NULL;
    array_for_each (known, &instruction->calls)
        if (known->callee == entry->callee)
            row = known;
    if (!row) {
        size_t index = array_push(&instruction->calls, (struct call_row){.callee = entry->callee, .calls = ABSENT});
        row = &instruction->calls.items[index];
    }
    row->calls = cost_add(row->calls, entry->calls);
    row->cost = cost_at_most(row->cost + entry->cost, most);
}

/* A sampled call's address lies inside its instruction. */
static void add_costs(struct listing *listing, const struct ledger *ledger, const struct ledger_function *function) {
    array_for_each (entry, function) {
        struct listed_instruction *instruction = listing_find(listing, entry->place.address);
        bool is_at_start = instruction && instruction->address == entry->place.address;
        listing->misplaced += entry->callee == NO_CALLEE && !is_at_start;
        if (instruction && entry->callee != NO_CALLEE) {
            add_call(instruction, entry, ledger->total);
        } else if (instruction) {
            instruction->self += entry->cost;
            instruction->instructions += entry->instructions;
        }
    }
    array_for_each (instruction, &listing->instructions)
        call_rows_sort(&instruction->calls);
}

struct error *listing_init(struct listing *listing, const struct ledger *ledger, struct binaries *binaries,
                           function_id id) {
    const struct ledger_function *function = &ledger->functions.items[id];
    *listing = (struct listing){0};
    if (!function->count || !function->items[function->count - 1].place.address)
        return error_create("the profile has no addresses; callgrind records them with --dump-instr=yes");
    listing->binary = binaries_get(binaries, ledger->profile->functions.items[id].object);
    if (!listing->binary->binary)
        return error_create("%s", listing->binary->problem);
    add_code(listing, function);
    if (!listing->instructions.count)
        return error_create("%s has no code at the profile's addresses", binary_path(listing->binary->binary));
    add_jumps(listing);
    add_costs(listing, ledger, function);
    if (ledger->is_exact)
        count_executions(listing);
    return NULL;
}

void listing_deinit(struct listing *listing) {
    array_for_each (instruction, &listing->instructions)
        array_deinit(&instruction->calls);
    array_deinit(&listing->instructions);
    array_deinit(&listing->jumps);
}

void listing_add_doubts(const struct listing *listing, text_list *doubts) {
    if (listing->binary->problem)
        array_push(doubts, must_strdup(listing->binary->problem));
    if (listing->misplaced)
        array_push(doubts, must_asprintf("no instruction starts at %zu of the profile's addresses, so this may not be "
                                         "the code that ran",
                                         listing->misplaced));
}

static int compare_spans(const void *left_jump, const void *right_jump) {
    const struct listed_jump *left = left_jump;
    const struct listed_jump *right = right_jump;
    return COMPARE(listed_jump_bottom(left) - listed_jump_top(left), listed_jump_bottom(right) - listed_jump_top(right))
               ?: COMPARE(left->from, right->from);
}

void listing_lay_out_jumps(struct listing *listing) {
    const unsigned all_lanes = (1U << LISTING_MAX_LANES) - 1;
    CLEANUP_FREE unsigned *lanes_taken = must_calloc(listing->instructions.count, sizeof *lanes_taken);
    array_sort(&listing->jumps, compare_spans);
    array_for_each (jump, &listing->jumps) {
        unsigned taken = 0;
        for (size_t i = listed_jump_top(jump); i <= listed_jump_bottom(jump) && taken != all_lanes; i++)
            taken |= lanes_taken[i];
        if (taken == all_lanes)
            continue;
        jump->lane = __builtin_ffs((int)~taken);
        for (size_t i = listed_jump_top(jump); i <= listed_jump_bottom(jump); i++)
            lanes_taken[i] |= 1U << (jump->lane - 1);
        if (jump->lane > listing->lanes)
            listing->lanes = jump->lane;
    }
}

char *listing_target_name(const struct listing *listing, const struct listed_instruction *instruction) {
    struct found_binary *found = listing->binary;
    uint64_t target = instruction->decoded.target;
    if (instruction->decoded.slot)
        return imports_name_at(&found->imports, instruction->decoded.slot);
    const struct code_range *range = target ? function_map_find(binary_functions(found->binary), target) : NULL;
    if (!range || (instruction->decoded.flow != FLOW_CALL && listing_find(listing, target)))
        return NULL;
    if (range->is_plt) {
        CLEANUP_FREE char *name = imports_name_at(&found->imports, slot_of_stub(binary_file(found->binary), target));
        return name ? must_asprintf("%s@plt", name) : must_strdup("[PLT stub]");
    }
    function_id function = found_binary_locate(found, target).function;
    const char *name = function_name(found->names, function);
    uint64_t entry = found->names->functions.items[function].address;
    return target > entry ? must_asprintf("%s+0x%" PRIx64, name, target - entry) : must_strdup(name);
}
