/* The unwinder: a thread's registers and stack go in, and the addresses of its frames come out. */
#pragma once

#include "unwind/memory.h"
#include "unwind/rule_table.h"

enum { MAX_STACK_DEPTH = 32768 };

/* Executable memory. An address in it, less the bias, is the object's own. */
struct code_region {
    uint64_t start, end, bias;
    struct rule_table *rules; /* NULL for generated code */
    uint32_t object;          /* only handed back */
};

struct unwind_request {
    /* False if there is no code at the address. A guess is not worth a fresh look at the process. */
    bool (*find_code)(void *context, uint64_t address, bool is_guess, struct code_region *region);
    void *context;
    pid_t tid;
    unsigned word_size;
    struct frame_registers registers;
    bool is_in_syscall;
    struct memory_window copy;
};

struct unwound_frame {
    uint64_t address; /* the object's own; in a caller, the last byte of the call */
    uint64_t cfa;     /* 0 if it is not known */
    uint32_t object;
    uint32_t function; /* in the object's function map */
};

/* All zeros is ready for use, and one may be used again and again. */
struct unwinding {
    ARRAY(struct unwound_frame) frames; /* innermost first */
    size_t frames_in_copy;              /* how many were found without reading the live process */
    bool has_reached_root;
    bool is_guessed;
    uint8_t *live_buffer;
};

void unwinding_deinit(struct unwinding *unwinding);

void unwind(const struct unwind_request *request, struct unwinding *result);
