#include "collect/sample/ptrace/injection_site_x86_64.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/memory.h"
#include "collect/sample/ptrace/tracee_x86_64.h"

enum { SYSCALL = 0x050f, INT_0x80 = 0x80cd, RESTART_SYSCALL_32_BIT = 0, SIGPROCMASK_32_BIT = 175 };

/* As it lies in the process. */
struct way_back {
    uint64_t mask, destination;
    uint8_t code[128];
};

struct assembler {
    struct way_back image;
    uint64_t address;
    size_t length;
    bool is_32_bit, has_failed;
};

union vdso_header {
    Elf64_Ehdr wide;
    Elf32_Ehdr narrow;
    uint64_t words[sizeof(Elf64_Ehdr) / sizeof(uint64_t)];
};

static void find_vdso(struct injection_site *site, pid_t tid) {
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/maps", tid);
    CLEANUP_FREE char *line = NULL;
    CLEANUP_FCLOSE FILE *maps = fopen(path, "re");
    *site = (struct injection_site){0};
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;)
        if (strstr(line, " [vdso]\n") && !strchr(line, '/')) {
            char *rest;
            site->vdso_start = strtoull(line, &rest, 16);
            site->vdso_end = strtoull(rest + 1, NULL, 16);
        }
}

static bool read_header(const struct injection_site *site, pid_t tid, union vdso_header *header) {
    return site->vdso_start && tracee_peek(tid, site->vdso_start, header->words, LENGTH_OF(header->words)) &&
           memcmp(header->wide.e_ident, ELFMAG, SELFMAG) == 0;
}

/* A program may move its vDSO. The section headers are the last thing in it. */
static bool has_room(struct injection_site *site, pid_t tid) {
    union vdso_header header;
    if (!read_header(site, tid, &header)) {
        find_vdso(site, tid);
        if (!read_header(site, tid, &header))
            return false;
    }
    uint64_t size = header.wide.e_ident[EI_CLASS] == ELFCLASS32
                        ? header.narrow.e_shoff + header.narrow.e_shnum * sizeof(Elf32_Shdr)
                        : header.wide.e_shoff + header.wide.e_shnum * sizeof(Elf64_Shdr);
    return size && size + sizeof(struct way_back) <= site->vdso_end - site->vdso_start;
}

static void emit(struct assembler *assembler, ZydisEncoderRequest request) {
    ZyanUSize length = sizeof assembler->image.code - assembler->length;
    request.machine_mode = assembler->is_32_bit ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32 : ZYDIS_MACHINE_MODE_LONG_64;
    if (ZYAN_SUCCESS(ZydisEncoderEncodeInstructionAbsolute(&request, assembler->image.code + assembler->length, &length,
                                                           assembler->address + offsetof(struct way_back, code) +
                                                               assembler->length)))
        assembler->length += length;
    else
        assembler->has_failed = true;
}

static int64_t signed_word(const struct assembler *assembler, uint64_t value) {
    return assembler->is_32_bit ? (int32_t)value : (int64_t)value;
}

static void emit_move(struct assembler *assembler, ZydisRegister target, uint64_t value) {
    emit(assembler,
         (ZydisEncoderRequest){.mnemonic = ZYDIS_MNEMONIC_MOV,
                               .operand_count = 2,
                               .operands = {{ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = target},
                                            {ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = signed_word(assembler, value)}}});
}

static void emit_system_call(struct assembler *assembler) {
    emit(assembler, assembler->is_32_bit
                        ? (ZydisEncoderRequest){.mnemonic = ZYDIS_MNEMONIC_INT,
                                                .operand_count = 1,
                                                .operands = {{ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.u = 0x80}}}
                        : (ZydisEncoderRequest){.mnemonic = ZYDIS_MNEMONIC_SYSCALL});
}

static void emit_jump_back(struct assembler *assembler) {
    ZydisEncoderOperand slot = {
        ZYDIS_OPERAND_TYPE_MEMORY,
        .mem = {.base = assembler->is_32_bit ? ZYDIS_REGISTER_NONE : ZYDIS_REGISTER_RIP,
                .displacement = signed_word(assembler, assembler->address + offsetof(struct way_back, destination)),
                .size = assembler->is_32_bit ? sizeof(uint32_t) : sizeof(uint64_t)}};
    emit(assembler, (ZydisEncoderRequest){.mnemonic = ZYDIS_MNEMONIC_JMP, .operand_count = 1, .operands = {slot}});
}

/* No instruction of it touches the flags or the stack. */
static void emit_way_back(struct assembler *assembler, const struct user_regs_struct *r) {
    struct kept {
        ZydisRegister name;
        uint64_t value;
    };
    /* The call's number and its four arguments, and then what the call itself overwrites. */
    const struct kept wide[] = {{ZYDIS_REGISTER_RAX, r->rax}, {ZYDIS_REGISTER_RDI, r->rdi},
                                {ZYDIS_REGISTER_RSI, r->rsi}, {ZYDIS_REGISTER_RDX, r->rdx},
                                {ZYDIS_REGISTER_R10, r->r10}, {ZYDIS_REGISTER_RCX, r->rcx},
                                {ZYDIS_REGISTER_R11, r->r11}};
    const struct kept narrow[] = {{ZYDIS_REGISTER_EAX, r->rax},
                                  {ZYDIS_REGISTER_EBX, r->rbx},
                                  {ZYDIS_REGISTER_ECX, r->rcx},
                                  {ZYDIS_REGISTER_EDX, r->rdx},
                                  {ZYDIS_REGISTER_ESI, r->rsi}};
    const struct kept *kept = assembler->is_32_bit ? narrow : wide;
    const uint64_t set_mask[] = {assembler->is_32_bit ? SIGPROCMASK_32_BIT : SYS_rt_sigprocmask, SIG_SETMASK,
                                 assembler->address + offsetof(struct way_back, mask), 0, sizeof assembler->image.mask};
    for (size_t i = 0; i < LENGTH_OF(set_mask); i++)
        emit_move(assembler, kept[i].name, set_mask[i]);
    emit_system_call(assembler);
    for (size_t i = 0; i < (assembler->is_32_bit ? LENGTH_OF(narrow) : LENGTH_OF(wide)); i++)
        emit_move(assembler, kept[i].name, kept[i].value);
    emit_jump_back(assembler);
}

/* As the kernel would when the thread leaves its stop. */
static struct user_regs_struct with_call_restarted(struct user_regs_struct r) {
    int64_t error = (int64_t)r.orig_rax < 0 ? 0 : -(int64_t)r.rax;
    if (error == RESTART_WITH_TIME_LEFT)
        r.rax = is_in_32_bit_code(&r) ? RESTART_SYSCALL_32_BIT : SYS_restart_syscall;
    else if (error >= RESTART_IF_WANTED && error <= RESTART_UNLESS_HANDLED)
        r.rax = r.orig_rax;
    else
        return r;
    r.rip -= SYSCALL_SIZE;
    return r;
}

uint64_t site_write_way_back(struct injection_site *site, pid_t tid, const struct user_regs_struct *registers,
                             uint64_t mask) {
    if (!has_room(site, tid))
        return 0;
    struct user_regs_struct resumed = with_call_restarted(*registers);
    struct assembler assembler = {.image = {.mask = mask, .destination = resumed.rip},
                                  .address = site->vdso_end - sizeof(struct way_back),
                                  .is_32_bit = is_in_32_bit_code(registers)};
    emit_system_call(&assembler);
    emit_way_back(&assembler, &resumed);
    bool is_written =
        !assembler.has_failed && tracee_poke(tid, assembler.address, &assembler.image, sizeof assembler.image);
    return is_written ? assembler.address + offsetof(struct way_back, code) : 0;
}

/* It has one for the calls that it cannot answer by itself. */
uint64_t site_find_bare_call(const struct injection_site *site, pid_t tid, bool is_32_bit) {
    uint64_t word;
    for (uint64_t address = site->vdso_start; address < site->vdso_end && tracee_peek(tid, address, &word, 1);
         address += sizeof word - 1)
        for (unsigned offset = 0; offset < sizeof word - 1; offset++)
            if ((uint16_t)(word >> (8 * offset)) == (is_32_bit ? INT_0x80 : SYSCALL))
                return address + offset;
    return 0;
}
