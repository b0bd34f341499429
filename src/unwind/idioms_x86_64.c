#include "unwind/idioms_x86_64.h"

#include <string.h>

enum { CALL_RELATIVE = 0xe8, CALL_RELATIVE_SIZE = 5, GROUP_5 = 0xff, GROUP_5_CALL = 2, LONGEST_CALL = 7 };

static bool has_bytes(struct span code, size_t offset, const uint8_t *bytes, size_t size) {
    struct span found = span_first(span_from(code, offset), size);
    return found.size && memcmp(found.bytes, bytes, size) == 0;
}

/* With its opcode, and without prefixes. */
static size_t indirect_call_size(uint8_t modrm, uint8_t sib) {
    unsigned mode = modrm >> 6;
    unsigned base = modrm & 7;
    if (mode == 3)
        return 2;
    bool has_sib = base == 4;
    bool has_no_base = mode == 0 && (has_sib ? sib & 7 : base) == 5;
    return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

enum call_kind call_ending_at(struct span code, size_t offset, int32_t *displacement) {
    if (offset > code.size)
        return CALL_NONE;
    if (offset >= CALL_RELATIVE_SIZE && code.bytes[offset - CALL_RELATIVE_SIZE] == CALL_RELATIVE) {
        memcpy(displacement, code.bytes + offset - sizeof *displacement, sizeof *displacement);
        return CALL_DIRECT;
    }
    for (size_t size = 2; size <= LONGEST_CALL && size <= offset; size++) {
        const uint8_t *call = code.bytes + offset - size;
        if (call[0] == GROUP_5 && (call[1] >> 3 & 7) == GROUP_5_CALL &&
            indirect_call_size(call[1], size > 2 ? call[2] : 0) == size)
            return CALL_INDIRECT;
    }
    return CALL_NONE;
}

bool is_in_signal_return(struct span code, size_t offset) {
    /* mov $SYS_rt_sigreturn, %rax; syscall */
    static const uint8_t sequence[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    const size_t move_size = 7;
    return has_bytes(code, offset, sequence, sizeof sequence) ||
           has_bytes(code, offset - move_size, sequence, sizeof sequence);
}

bool is_context_start(struct span code, size_t offset) {
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    /* mov %rbx, %rsp; mov (%rsp), %rdi */
    static const uint8_t sequence[] = {0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24};
    if (has_bytes(code, offset, endbr64, sizeof endbr64))
        offset += sizeof endbr64;
    return has_bytes(code, offset, sequence, sizeof sequence);
}

bool is_musl_thread_start(struct span code, size_t offset) {
    /* xor %ebp, %ebp; pop %rdi; call *%r9 */
    static const uint8_t sequence[] = {0x31, 0xed, 0x5f, 0x41, 0xff, 0xd1};
    return has_bytes(code, offset - sizeof sequence, sequence, sizeof sequence);
}

bool is_just_after_clone(struct span code, size_t offset) {
    /* syscall; test %rax, %rax; jl error; jz child; ret */
    static const uint8_t sequence[] = {0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c};
    const size_t syscall_size = 2;
    const size_t branch_to_child = 7;
    for (size_t distance = syscall_size; distance <= branch_to_child; distance++)
        if (has_bytes(code, offset - distance, sequence, sizeof sequence))
            return true;
    return false;
}
