/* A function's machine code, with the cost, executions and calls of each instruction. */
#pragma once

#include "annotate/disassemble_x86_64.h"
#include "annotate/ledger.h"
#include "base/text.h"

#define CLEANUP_LISTING CLEANUP(listing_deinit)

enum { LISTING_MAX_LANES = 8 };

/* The calls from one line or instruction to one function. Its cost is inclusive, and never passes the total. */
struct call_row {
    function_id callee;
    bool is_inlined;
    int64_t calls; /* or ABSENT */
    int64_t cost;
};

typedef ARRAY(struct call_row) call_rows;

struct listed_instruction {
    uint64_t address;
    struct decoded decoded;
    bool is_jump_target;
    int64_t self;
    int64_t instructions; /* as the profile counts them: with the PLT stub that it enters, and its repetitions */
    int64_t executions;   /* or ABSENT */
    call_rows calls;      /* the costliest first */
};

/* A direct jump within the function, between two indexes of instructions. */
struct listed_jump {
    size_t from;
    size_t to;
    unsigned lane; /* from 1, nearest the code; jumps in one lane never overlap. 0 if none was free */
};

static inline size_t listed_jump_top(const struct listed_jump *jump) {
    return jump->from < jump->to ? jump->from : jump->to;
}

static inline size_t listed_jump_bottom(const struct listed_jump *jump) {
    return jump->from < jump->to ? jump->to : jump->from;
}

struct listing {
    struct found_binary *binary;
    ARRAY(struct listed_instruction) instructions; /* by address, cold parts included */
    ARRAY(struct listed_jump) jumps;
    unsigned lanes;
    size_t misplaced; /* costs at an address where no instruction starts */
};

/* Fails, with the reason, if there is no such code to be had. The listing needs deinit either way. */
MUST_CHECK struct error *listing_init(struct listing *listing, const struct ledger *ledger, struct binaries *binaries,
                                      function_id function);
void listing_deinit(struct listing *listing);

/* Adds the signs that this is not the code that ran. */
void listing_add_doubts(const struct listing *listing, text_list *doubts);

/* The instruction that holds the address, or NULL. */
struct listed_instruction *listing_find(const struct listing *listing, uint64_t address);

/* Gives the jumps their lanes, the shortest first. */
void listing_lay_out_jumps(struct listing *listing);

/* Where a call or jump leaves the function for, as in "memcpy@plt"; or NULL. The caller frees it. */
char *listing_target_name(const struct listing *listing, const struct listed_instruction *instruction);

/* The costliest first. */
void call_rows_sort(call_rows *rows);
