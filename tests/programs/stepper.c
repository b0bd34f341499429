/* An oracle that shares nothing with tacho: it single-steps a single-threaded program from its entry point to its
 * exit, and writes a line for each step: address, stack pointer before it, executions, and call, ret or other. Then
 * come the flags, fs's base and the 16 registers before the step, and for a gather or scatter the 32 zmm and 8 mask
 * registers, as zeros where the processor lacks them.
 * Usage: stepper TRACE PROGRAM [ARGUMENT...]; the status is the program's. */
#include <cpuid.h>
#include <elf.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

enum { ZERO_FLAG = 0x40, REPNE = 0xf2, REPE = 0xf3, INT3 = 0xcc, VEX3 = 0xc4, EVEX = 0x62 };

struct instruction {
    unsigned char repeat; /* REPE, REPNE or 0 */
    unsigned char opcode;
    unsigned char modrm;
    bool gathers;
};

static pid_t child;
static int child_status;

static bool is_prefix(unsigned char byte) {
    static const unsigned char legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, REPNE, REPE};
    return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof legacy);
}

static bool gathers_or_scatters(unsigned long bytes) {
    bool is_evex = (bytes & 0xff) == EVEX;
    unsigned map = bytes >> 8 & (is_evex ? 7 : 0x1f), opcode = bytes >> (is_evex ? 32 : 24) & 0xfc;
    return (is_evex || (bytes & 0xff) == VEX3) && map == 2 && (opcode == 0x90 || opcode == 0xa0);
}

static struct instruction instruction_at(unsigned long address) {
    struct instruction instruction = {0};
    for (;; address++) {
        unsigned long word = ptrace(PTRACE_PEEKTEXT, child, address, NULL);
        instruction.opcode = word & 0xff;
        instruction.modrm = word >> 8 & 0xff;
        instruction.gathers = gathers_or_scatters(word);
        if (!is_prefix(instruction.opcode))
            return instruction;
        if (instruction.opcode == REPE || instruction.opcode == REPNE)
            instruction.repeat = instruction.opcode;
    }
}

static const char *kind_of(struct instruction instruction) {
    if (instruction.opcode == 0xe8 || (instruction.opcode == 0xff && (instruction.modrm >> 3 & 7) == 2))
        return "call";
    return instruction.opcode == 0xc2 || instruction.opcode == 0xc3 ? "ret" : "other";
}

/* A repeated instruction counts once an element, and once more when it finds that its count has run out. */
static unsigned long executions_of(struct instruction instruction, const struct user_regs_struct *before,
                                   const struct user_regs_struct *after) {
    unsigned operation = instruction.opcode & ~1U;
    bool moves = operation == 0xa4 || operation == 0xaa || operation == 0xac;
    bool compares = operation == 0xa6 || operation == 0xae;
    if (!instruction.repeat || !(moves || compares) || before->rcx == 0)
        return 1;
    bool would_go_on = moves || ((after->eflags & ZERO_FLAG) != 0) == (instruction.repeat == REPE);
    return before->rcx - after->rcx + (after->rcx == 0 && would_go_on);
}

static void write_registers(FILE *trace, const struct user_regs_struct *r) {
    unsigned long long values[] = {r->eflags, r->fs_base, r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi,
                                   r->rdi,    r->r8,      r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        fprintf(trace, " %llx", values[i]);
}

struct vectors {
    unsigned char xsave[4096];
};

static void read_vectors(struct vectors *vectors) {
    struct iovec area = {vectors->xsave, sizeof vectors->xsave};
    CHECK(ptrace(PTRACE_GETREGSET, child, NT_X86_XSTATE, &area) == 0);
}

enum component { XMM = 1, YMM_HIGH, MASKS = 5, ZMM_HIGH, ZMM_16_TO_31 };

static void write_piece(FILE *trace, const struct vectors *vectors, enum component component, int number, int size) {
    static unsigned offsets[ZMM_16_TO_31 + 1] = {[XMM] = 160};
    unsigned unused;
    if (!offsets[component])
        __cpuid_count(0xd, component, unused, offsets[component], unused, unused);
    for (int byte = size - 1; byte >= 0; byte--)
        fprintf(trace, "%02x", offsets[component] ? vectors->xsave[offsets[component] + number * size + byte] : 0);
}

static void write_vectors(FILE *trace, const struct vectors *vectors) {
    for (int number = 0; number < 16; number++) {
        fputc(' ', trace);
        write_piece(trace, vectors, ZMM_HIGH, number, 32);
        write_piece(trace, vectors, YMM_HIGH, number, 16);
        write_piece(trace, vectors, XMM, number, 16);
    }
    for (int number = 0; number < 16 + 8; number++) {
        fputc(' ', trace);
        write_piece(trace, vectors, number < 16 ? ZMM_16_TO_31 : MASKS, number % 16, number < 16 ? 64 : 8);
    }
}

/* False once the program has ended. */
static bool resume(enum __ptrace_request how, struct user_regs_struct *registers) {
    CHECK(ptrace(how, child, NULL, NULL) == 0);
    CHECK(waitpid(child, &child_status, 0) == child);
    if (WIFEXITED(child_status))
        return false;
    CHECK(WIFSTOPPED(child_status) && WSTOPSIG(child_status) == SIGTRAP);
    CHECK(ptrace(PTRACE_GETREGS, child, NULL, registers) == 0);
    return true;
}

static unsigned long entry_point(void) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/auxv", child);
    FILE *file = fopen(path, "rb");
    CHECK(file);
    Elf64_auxv_t entry;
    do
        CHECK(fread(&entry, sizeof entry, 1, file) == 1);
    while (entry.a_type != AT_ENTRY);
    fclose(file);
    return entry.a_un.a_val;
}

/* Stepping through the dynamic loader would take most of the time. */
static void run_to_entry_point(struct user_regs_struct *registers) {
    unsigned long entry = entry_point();
    unsigned long original = ptrace(PTRACE_PEEKTEXT, child, entry, NULL);
    CHECK(ptrace(PTRACE_POKETEXT, child, entry, (original & ~0xffUL) | INT3) == 0);
    CHECK(resume(PTRACE_CONT, registers));
    CHECK(ptrace(PTRACE_POKETEXT, child, entry, original) == 0);
    registers->rip = entry;
    CHECK(ptrace(PTRACE_SETREGS, child, NULL, registers) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc > 2);
    child = fork();
    if (child == 0) {
        CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
        CHECK(execv(argv[2], argv + 2) == 0);
    }
    CHECK(waitpid(child, &child_status, 0) == child && WIFSTOPPED(child_status));
    CHECK(ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL) == 0);
    FILE *trace = fopen(argv[1], "w");
    CHECK(trace);

    struct user_regs_struct registers;
    run_to_entry_point(&registers);
    for (bool alive = true; alive;) {
        struct user_regs_struct before = registers;
        struct instruction instruction = instruction_at(before.rip);
        struct vectors vectors;
        if (instruction.gathers)
            read_vectors(&vectors);
        alive = resume(PTRACE_SINGLESTEP, &registers);
        fprintf(trace, "%llx %llx %lu %s", before.rip, before.rsp, executions_of(instruction, &before, &registers),
                kind_of(instruction));
        write_registers(trace, &before);
        if (instruction.gathers)
            write_vectors(trace, &vectors);
        fputc('\n', trace);
    }
    CHECK(fclose(trace) == 0);
    return WEXITSTATUS(child_status);
}
