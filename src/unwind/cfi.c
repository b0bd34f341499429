#include "unwind/cfi.h"

#include <dwarf.h>

#include "resolve/debug_sections.h"

/* Where the caller's value of a register is. With no operations, the CFI has nothing to say or calls it undefined. */
struct place {
    Dwarf_Op storage[3];
    Dwarf_Op *operations;
    size_t count;
};

struct row {
    struct place cfa;
    struct place registers[DWARF_REGISTERS];
};

struct expression_list {
    ARRAY(Dwarf_Op) operations;
};

void cfi_deinit(struct cfi *cfi) {
    dwarf_cfi_end(cfi->eh_frame);
    dwarf_end(cfi->debug_frame);
    interner_deinit(&cfi->expressions);
}

static Dwarf_Frame *find_frame(struct cfi *cfi, uint64_t address) {
    Dwarf_Frame *frame = NULL;
    if (!cfi->has_tried_eh_frame)
        cfi->eh_frame = dwarf_getcfi_elf(cfi->file->elf);
    cfi->has_tried_eh_frame = true;
    if (dwarf_cfi_addrframe(cfi->eh_frame, address, &frame) == 0)
        return frame;
    if (!cfi->has_tried_debug_frame)
        cfi->debug_frame = open_debug_frame(cfi->file);
    cfi->has_tried_debug_frame = true;
    return dwarf_cfi_addrframe(dwarf_getcfi(cfi->debug_frame), address, &frame) == 0 ? frame : NULL;
}

static bool is_saved_at_offset(const struct place *place, int64_t *offset) {
    if (place->count != 2 || place->operations[0].atom != DW_OP_call_frame_cfa ||
        place->operations[1].atom != DW_OP_plus_uconst)
        return false;
    *offset = (int64_t)place->operations[1].number;
    return true;
}

static bool is_cfa_itself(const struct place *place) {
    return place->count == 0 || (place->count == 2 && place->operations[0].atom == DW_OP_call_frame_cfa &&
                                 place->operations[1].atom == DW_OP_stack_value);
}

static bool fit_to_offsets(const struct row *row, unsigned word_size, struct rule *rule) {
    const Dwarf_Op *cfa = row->cfa.operations;
    int64_t offset = 0;
    if (row->cfa.count != 1 || cfa->atom != DW_OP_bregx || (int64_t)cfa->number2 != (int32_t)cfa->number2 ||
        !is_saved_at_offset(&row->registers[DWARF_RIP], &offset) || offset != -(int64_t)word_size ||
        !is_cfa_itself(&row->registers[DWARF_RSP]))
        return false;
    rule->cfa_register = (uint8_t)register_from_cfi(cfa->number, word_size);
    rule->cfa_offset = (int32_t)cfa->number2;
    for (unsigned number = 0; number < DWARF_RIP; number++) {
        if (number == DWARF_RSP || row->registers[number].count == 0)
            continue;
        if (!is_saved_at_offset(&row->registers[number], &offset) || offset != (int16_t)offset ||
            rule->saved_count == MAX_SAVED_REGISTERS)
            return false;
        rule_save_register(rule, number, offset);
    }
    return true;
}

/* Field by field, so that the padding stays zero and equal lists are interned as one. */
static void append_operation(struct expression_list *list, Dwarf_Op operation) {
    array_resize(&list->operations, list->operations.count + 1);
    Dwarf_Op *last = &list->operations.items[list->operations.count - 1];
    last->atom = operation.atom;
    last->number = operation.number;
    last->number2 = operation.number2;
    last->offset = operation.offset;
}

static void append_expression(struct expression_list *list, unsigned subject, const struct place *place) {
    append_operation(list, (Dwarf_Op){.number = subject, .number2 = place->count});
    for (size_t i = 0; i < place->count; i++)
        append_operation(list, place->operations[i]);
}

static const Dwarf_Op *keep_expressions(struct cfi *cfi, const struct row *row) {
    struct expression_list list = {0};
    append_expression(&list, EXPRESSION_CFA, &row->cfa);
    for (unsigned number = 0; number < DWARF_REGISTERS; number++)
        if (row->registers[number].count)
            append_expression(&list, number, &row->registers[number]);
    append_expression(&list, EXPRESSION_END, &(struct place){0});
    uint32_t id = interner_add(&cfi->expressions, list.operations.items, list.operations.count * sizeof(Dwarf_Op));
    array_deinit(&list.operations);
    return (const void *)interner_text(&cfi->expressions, id);
}

static bool read_row(Dwarf_Frame *frame, unsigned word_size, struct row *row) {
    for (int column = 0; register_from_cfi(column, word_size) < DWARF_REGISTERS; column++) {
        struct place *place = &row->registers[register_from_cfi(column, word_size)];
        if (dwarf_frame_register(frame, column, place->storage, &place->operations, &place->count) != 0)
            return false;
    }
    return dwarf_frame_cfa(frame, &row->cfa.operations, &row->cfa.count) == 0;
}

bool cfi_find_rule(struct cfi *cfi, uint64_t address, struct rule *rule) {
    unsigned word_size = cfi->file->word_size;
    CLEANUP_FREE Dwarf_Frame *frame = find_frame(cfi, address);
    struct row row = {0};
    bool is_signal_frame = false;
    if (!frame || dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) < 0 || !read_row(frame, word_size, &row))
        return false;
    /* libdw's defaults call rbx undefined, so the ABI decides what is kept when the CFI does not say. */
    *rule = (struct rule){
        .kind = RULE_OFFSETS, .kept_registers = callee_saved_registers(word_size), .is_signal_frame = is_signal_frame};
    const struct place *return_address = &row.registers[DWARF_RIP];
    if (return_address->count == 0) {
        rule->kind = RULE_ROOT;
        return return_address->operations != NULL; /* undefined, as against never mentioned */
    }
    if (is_signal_frame || !fit_to_offsets(&row, word_size, rule)) {
        rule->kind = RULE_EXPRESSIONS;
        rule->kept_registers = callee_saved_registers(word_size);
        rule->expressions = keep_expressions(cfi, &row);
    }
    return true;
}
