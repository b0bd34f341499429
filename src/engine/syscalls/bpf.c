#include "engine/syscalls/bpf.h"

#include <stdbool.h>

static uint32_t calculate(unsigned operation, uint32_t left, uint32_t right) {
    switch (operation) {
    case BPF_ADD:
        return left + right;
    case BPF_SUB:
        return left - right;
    case BPF_MUL:
        return left * right;
    case BPF_DIV:
        return left / right;
    case BPF_AND:
        return left & right;
    case BPF_OR:
        return left | right;
    case BPF_XOR:
        return left ^ right;
    case BPF_LSH:
        return left << right % 32;
    case BPF_RSH:
        return left >> right % 32;
    default:
        return -left;
    }
}

static uint32_t jump_distance(const struct sock_filter *rule, uint32_t left, uint32_t right) {
    unsigned test = BPF_OP(rule->code);
    bool holds = test == BPF_JEQ   ? left == right
                 : test == BPF_JGT ? left > right
                 : test == BPF_JGE ? left >= right
                                   : (left & right) != 0;
    return test == BPF_JA ? rule->k : holds ? rule->jt : rule->jf;
}

static uint32_t load(const struct sock_filter *rule, const struct seccomp_data *call, const uint32_t *memory) {
    switch (BPF_MODE(rule->code)) {
    case BPF_ABS:
        return ((const uint32_t *)call)[rule->k / sizeof(uint32_t)];
    case BPF_MEM:
        return memory[rule->k];
    case BPF_LEN:
        return sizeof *call;
    default:
        return rule->k;
    }
}

uint32_t bpf_run(const struct sock_filter *rules, const struct seccomp_data *call) {
    uint32_t accumulator = 0, index = 0, memory[BPF_MEMWORDS] = {0};
    for (const struct sock_filter *rule = rules;; rule++) {
        uint32_t operand = BPF_SRC(rule->code) == BPF_X ? index : rule->k;
        switch (BPF_CLASS(rule->code)) {
        case BPF_LD:
            accumulator = load(rule, call, memory);
            break;
        case BPF_LDX:
            index = load(rule, call, memory);
            break;
        case BPF_ST:
            memory[rule->k] = accumulator;
            break;
        case BPF_STX:
            memory[rule->k] = index;
            break;
        case BPF_ALU:
            if (BPF_OP(rule->code) == BPF_DIV && !operand)
                return 0;
            accumulator = calculate(BPF_OP(rule->code), accumulator, operand);
            break;
        case BPF_JMP:
            rule += jump_distance(rule, accumulator, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(rule->code) == BPF_A ? accumulator : rule->k;
        default:
            if (BPF_MISCOP(rule->code) == BPF_TAX)
                index = accumulator;
            else
                accumulator = index;
        }
    }
}
