/* The memory that translated code is written to, and the exits by which it comes back to the engine.
 *
 * Code is only ever appended, apart from the links between pieces. Exit stubs have an area of their own, to keep the
 * code that runs dense. The caller holds the engine lock, except to read. */
#pragma once

#include "engine/modes.h"

struct emitter {
    uint8_t *at;
};

extern struct emitter hot_code, cold_code;

void code_init(uint64_t capacity);

/* Called before each fragment or landing is written: fails if it might not fit. What follows is the engine's own code,
 * until a landmark says otherwise. */
void code_ensure_room(void);

bool code_contains(uintptr_t address);
uint32_t code_offset(const void *address);
uint8_t *code_address(uint32_t offset);

enum exit_kind {
    /* These have no stub of their own. Each is also the number of an exit of its kind. */
    EXIT_NONE,        /* the context is ready to run at the thread's pc */
    EXIT_STOPPED,     /* a fault or a trap, described by the thread's stop */
    EXIT_LOOKUP_MISS, /* an indirect branch to a new target */
    EXIT_ODD_RETURN,  /* a return that does not match the top frame */
    SHARED_EXIT_COUNT,

    EXIT_JUMP = SHARED_EXIT_COUNT, /* to be linked to the target's block */
    EXIT_CALL,                     /* to be linked to the target's frame-pushing entry */
    EXIT_TAIL_JUMP,                /* to be linked to new code that opens a tail frame */
    EXIT_CODE_CHANGED,             /* a block's bytes are no longer those that were translated */
    EXIT_WATCHED_CALL,             /* the engine's C counts it, and pushes its frame */
    EXIT_WATCHED_JUMP,
    EXIT_SYSCALL,
    EXIT_REQUEST,
    EXIT_EMULATE,
    EXIT_SIMULATE,     /* in the middle of a block; the site is the number of an irregular instruction */
    EXIT_UNWIND,       /* a jump that may abandon frames */
    EXIT_SYMBOL_BOUND, /* the lazy resolver's last jump; the target is in r10, and rcx is spilled */
    EXIT_UNTRANSLATABLE,
};

struct exit {
    uint32_t kind : 5;
    run_mode mode : 27; /* of the code that it is to be linked to */
    uint32_t link;      /* offset of the 32-bit displacement that leads to the stub */
    uintptr_t site, target;
};

const struct exit *exit_at(uint32_t number);

/* Makes the displacement that ends at from->at lead to a new stub for the exit. */
void exit_attach(struct emitter *from, struct exit exit);

/* Redirects the exit's jump, while other threads may be running it. */
void exit_link(const struct exit *exit, const uint8_t *destination);

/* Where the exit's jump would have gone on. */
uint8_t *exit_fallthrough(const struct exit *exit);

/* The stub of one of the shared exits. */
const uint8_t *exit_shared_stub(enum exit_kind kind);
