/* The unwinding rules of one binary, worked out for an address when it is first met and then cached.
 * Addresses are the ELF file's own. Used by one thread. */
#pragma once

#include "resolve/elf_file.h"
#include "resolve/function_map.h"
#include "unwind/rule.h"

struct rule_table;

/* Takes the file, which nobody else may use. The function map must outlive the table. */
struct rule_table *rule_table_create(struct elf_file *file, const struct function_map *functions);
/* Accepts NULL. */
void rule_table_destroy(struct rule_table *table);

/* A caller is looked up by the last byte of its call. The rule is valid until the next look-up. */
const struct rule *rule_table_find(struct rule_table *table, uint64_t address, bool is_caller);

/* Go keeps frame pointers, and ends their chain with zero. */
bool rule_table_is_go(const struct rule_table *table);

/* What the function's prologue takes of the stack, below the return address. */
uint64_t rule_table_least_frame_size(struct rule_table *table, uint32_t function);

enum call_match { MATCH_NONE, MATCH_POSSIBLE, MATCH_EXACT };

/* Whether the call before the return address can have led to a function, whose table is NULL for generated code. */
enum call_match rule_table_match_call(struct rule_table *table, uint64_t return_address,
                                      const struct rule_table *callee_table, uint32_t callee);
