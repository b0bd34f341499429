#include "unwind/rule_table.h"

#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "unwind/cfi.h"
#include "unwind/idioms_x86_64.h"
#include "unwind/simulate_x86_64.h"

enum {
    MAX_CACHED_RULES = 1 << 17,
    /* The loader's entry code runs on through a second label. */
    ENTRY_CODE_SIZE = 128,
};

struct rule_table {
    struct map rules_by_address;
    ARRAY(struct rule) rules;
    struct elf_file *file;
    const struct function_map *functions;
    struct cfi cfi;
    bool is_go;
};

struct rule_table *rule_table_create(struct elf_file *file, const struct function_map *functions) {
    struct rule_table *table = must_calloc(1, sizeof *table);
    table->file = table->cfi.file = file;
    table->functions = functions;
    table->is_go = elf_file_section_named(file, ".go.buildinfo") || elf_file_section_named(file, ".gopclntab");
    return table;
}

void rule_table_destroy(struct rule_table *table) {
    if (!table)
        return;
    cfi_deinit(&table->cfi);
    elf_file_destroy(table->file);
    map_deinit(&table->rules_by_address);
    array_deinit(&table->rules);
    free(table);
}

bool rule_table_is_go(const struct rule_table *table) {
    return table->is_go;
}

/* The whole segment around an address. It is empty once the file is no longer safe to read. */
static struct machine_code code_around(const struct rule_table *table, uint64_t address) {
    struct machine_code code = {.word_size = table->file->word_size, .functions = table->functions};
    array_for_each (segment, &table->file->segments) {
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz &&
            !elf_file_was_overwritten(table->file)) {
            code.address = segment->p_vaddr;
            code.bytes = elf_file_bytes_at(table->file, code.address);
        }
    }
    return code;
}

/* Go's runtime moves between stacks in ways that its CFI does not tell. */
static enum rule_kind go_runtime_rule(const char *symbol) {
    static const struct {
        const char *name;
        enum rule_kind kind;
    } functions[] = {
        {"runtime.goexit", RULE_ROOT},
        {"runtime.mstart", RULE_ROOT},
        {"runtime.rt0_go", RULE_ROOT},
        {"runtime.mcall", RULE_ROOT},
        {"runtime.morestack", RULE_ROOT},
        {"runtime.clone", RULE_ROOT},
        {"runtime.systemstack", RULE_STACK_SWITCH},
        {"runtime.asmcgocall", RULE_STACK_SWITCH},
        {"runtime.nanotime1", RULE_STACK_SWITCH},
        {"time.now", RULE_STACK_SWITCH},
    };
    for (size_t i = 0; i < LENGTH_OF(functions); i++) {
        size_t length = strlen(functions[i].name);
        if (strncmp(symbol, functions[i].name, length) == 0 &&
            (!symbol[length] || strcmp(symbol + length, ".abi0") == 0))
            return functions[i].kind;
    }
    return RULE_NONE;
}

/* Go's CFI leaves out the frame pointer, which every frame saves next to its return address. */
static void add_go_frame_pointer(struct rule *rule) {
    const int32_t two_words = 16;
    if (rule->kind == RULE_OFFSETS && rule->saved_count == 0 && rule->cfa_offset >= two_words)
        rule_save_register(rule, DWARF_RBP, -two_words);
}

static struct rule choose_rule(struct rule_table *table, const struct machine_code *code, uint64_t address,
                               bool is_caller, const char *symbol) {
    uint64_t next = address + is_caller;
    size_t offset = next - code->address;
    struct rule rule = {.kind = table->is_go ? go_runtime_rule(symbol) : RULE_NONE};
    if (is_in_signal_return(code->bytes, offset))
        return (struct rule){.kind = RULE_SIGNAL_RETURN, .is_signal_frame = true};
    if (is_caller && (is_context_start(code->bytes, offset) || is_musl_thread_start(code->bytes, offset)))
        return (struct rule){.kind = RULE_ROOT, .is_return_site = true};
    if (rule.kind == RULE_ROOT || (rule.kind == RULE_STACK_SWITCH && is_caller))
        return rule;
    /* Nothing called a signal's trampoline, so the byte before it need not be its own. */
    int32_t displacement = 0;
    if (is_caller && call_ending_at(code->bytes, offset, &displacement) == CALL_NONE &&
        cfi_find_rule(&table->cfi, next, &rule) && rule.is_signal_frame)
        return rule;
    if (cfi_find_rule(&table->cfi, address, &rule)) {
        if (table->is_go)
            add_go_frame_pointer(&rule);
        return rule;
    }
    if (strcmp(symbol, "_start") == 0)
        return (struct rule){.kind = RULE_ROOT};
    if (!(table->is_go && is_caller) && simulate_to_return(code, next, &rule)) {
        rule.is_simulated = true;
        rule.follows_clone = !is_caller && is_just_after_clone(code->bytes, offset);
        return rule;
    }
    bool is_entry_code = table->file->entry && address - table->file->entry < ENTRY_CODE_SIZE;
    return (struct rule){.kind = is_entry_code ? RULE_ROOT : RULE_NONE};
}

static struct rule work_out_rule(struct rule_table *table, uint64_t address, bool is_caller) {
    struct machine_code code = code_around(table, address);
    const struct code_range *range = function_map_find(table->functions, address);
    if (code.bytes.size == 0 || !range)
        return (struct rule){0};
    struct rule rule =
        choose_rule(table, &code, address, is_caller, function_map_symbol(table->functions, range->function));
    rule.function = range->function;
    int32_t displacement = 0;
    /* Go's runtime makes up calls, to start goroutines and to preempt them. */
    rule.is_return_site |= rule.is_signal_frame || table->is_go ||
                           call_ending_at(code.bytes, address + 1 - code.address, &displacement) != CALL_NONE;
    return rule;
}

const struct rule *rule_table_find(struct rule_table *table, uint64_t address, bool is_caller) {
    uint64_t key = address << 1 | is_caller;
    uint32_t index = map_get(&table->rules_by_address, key);
    if (index == MAP_MISSING) {
        if (table->rules.count == MAX_CACHED_RULES) {
            table->rules.count = 0;
            map_deinit(&table->rules_by_address);
        }
        index = (uint32_t)array_push(&table->rules, work_out_rule(table, address, is_caller));
        map_set(&table->rules_by_address, key, index);
    }
    return &table->rules.items[index];
}

uint64_t rule_table_least_frame_size(struct rule_table *table, uint32_t function) {
    uint64_t entry = table->functions->functions.items[function].entry;
    struct machine_code code = code_around(table, entry);
    return simulate_prologue(&code, entry);
}

enum call_match rule_table_match_call(struct rule_table *table, uint64_t return_address,
                                      const struct rule_table *callee_table, uint32_t callee) {
    struct machine_code code = code_around(table, return_address - 1);
    int32_t displacement = 0;
    enum call_kind kind = call_ending_at(code.bytes, return_address - code.address, &displacement);
    if (is_in_signal_return(code.bytes, return_address - code.address))
        return MATCH_POSSIBLE;
    if (kind != CALL_DIRECT)
        return kind == CALL_INDIRECT ? MATCH_POSSIBLE : MATCH_NONE;
    const struct code_range *target = function_map_find(table->functions, return_address + (uint64_t)displacement);
    if (target && table == callee_table && target->function == callee)
        return MATCH_EXACT;
    /* Any function may have gone on by a tail call. */
    return target ? MATCH_POSSIBLE : MATCH_NONE;
}
