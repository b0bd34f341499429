/* What the engine and its supervisor share: messages on a socket, and three kinds of memory file.
 *
 * Each process image has a channel and a log. Each thread has an array of counters, laid out alike in all threads of an
 * image, and the log says what every counter means. The supervisor creates the files and keeps them mapped, so the
 * counts outlive the program however it ends. */
#pragma once

#include "engine/events.h"

/* The last environment entry of a starting engine, which removes it: "CHANNEL_FD,PROGRAM_FD,HERITAGE_FD,PATH". A
 * PROGRAM_FD of -1 asks the engine to find out whether PATH can run, and to execute it. */
#define ENGINE_VARIABLE "TACHO_ENGINE="

enum { ENGINE_TEXT_SIZE = 1024, ENGINE_MOST_DESCRIPTORS = 3 };

enum engine_request_kind {
    /* text: the command line; value: the process's memory limit. Reply: the capacity, with the log and the decoder
       library. */
    ENGINE_START,
    /* Reply: a counter file. */
    ENGINE_THREAD,
    /* With a file; value: an offset that is mapped as code. Reply: the object, the offset's address in it, and its
     * function map. */
    ENGINE_OBJECT,
    /* Like ENGINE_OBJECT, for the kernel's vDSO. */
    ENGINE_VDSO,
    /* Reply: the child's channel, log and counter file. */
    ENGINE_FORK,
    /* Reply: the next image's channel, and the engine's executable. */
    ENGINE_EXEC,
    /* The program's own requests, for its process. text: a dump's label; value: 0, or the object << 32 | function whose
       name ends the label. The reply comes once the counts are taken. */
    ENGINE_DUMP,
    ENGINE_ZERO,

    /* The rest have no reply. Their text is for the user, and their value an errno or 0. */
    ENGINE_CANNOT_RUN,
    ENGINE_WARNING,
    ENGINE_FAILURE,
    /* A warning that the sender is about to execute a program natively, and its withdrawal when execve fails. */
    ENGINE_NATIVE_EXEC,
    ENGINE_NATIVE_EXEC_FAILED,
};

struct engine_request {
    uint32_t kind;
    int32_t pid;
    uint64_t value;
    int32_t tid; /* that asks for a dump or a zeroing */
    char text[ENGINE_TEXT_SIZE];
};

struct engine_reply {
    int32_t error;
    uint32_t object;
    uint64_t value;
};

/* The object of code that comes from no ELF file. Its addresses are those of the process. */
enum { ENGINE_ANONYMOUS_OBJECT = 0 };

enum {
    ENGINE_RANGE_ENTRY = 1,
    ENGINE_RANGE_PLT = 2,
    ENGINE_RANGE_CHOSEN = 4,  /* turns collection around for as long as it is open */
    ENGINE_RANGE_SKIPPED = 8, /* what it does is done by the instruction that called it */
    /* At its outermost activation. */
    ENGINE_RANGE_DUMP_BEFORE = 16,
    ENGINE_RANGE_DUMP_AFTER = 32,
    ENGINE_RANGE_ZERO_BEFORE = 64,
};

struct engine_range {
    uint64_t start, end;
    uint32_t function;
    uint32_t flags;
};

/* An object's code, as sorted disjoint ranges. A function may have several. */
struct engine_function_map {
    uint64_t range_count, function_count;
    struct engine_range ranges[];
};

enum engine_record_kind {
    /* Consecutive instructions from address, each executed counter times, with their traits. */
    ENGINE_RECORD_SPAN,
    /* The instruction at address stands for weight times counter further executions, and has its traits counter further
       times. */
    ENGINE_RECORD_EXTRA,
    /* Counter calls from address to target. */
    ENGINE_RECORD_CALL,
    /* The function in which a thread began, at target. */
    ENGINE_RECORD_ROOT,
    /* Further events of the instruction at address: ENGINE_EVENTS counters from counter on, which may be negative. */
    ENGINE_RECORD_EVENTS,
    /* Counter jumps from address to target, in one function. The counter may be negative. */
    ENGINE_RECORD_JUMP,
    /* The same for a conditional one, which was not taken cost_counter times out of those. */
    ENGINE_RECORD_BRANCH,
    /* These two define a context, whose number is the record's index plus 1. They have no counter.
     * The function at address, with weight activations open already, called from the function of this record's context.
     */
    ENGINE_RECORD_CONTEXT,
    /* Skipped code, whose place is taken by the call at address. */
    ENGINE_RECORD_STAND_IN,
};

enum { ENGINE_SPAN_INSTRUCTIONS = 16, ENGINE_SPAN_TRAITS = 8 };

struct engine_record {
    uint32_t kind;
    uint32_t counter;
    uint32_t object;
    union {
        uint32_t target_object;
        uint32_t miss_counter; /* the first of those that the traits bring, instruction after instruction */
    };
    uint32_t context, target_context; /* 0 for none */
    uint64_t address;
    union {
        uint64_t lengths; /* four bits an instruction, lowest first, until a zero */
        uint64_t weight;
        uint64_t target;
    };
    union {
        /* Each is the first of as many counters as there are events on, in their order. */
        struct {
            uint32_t cost_counter; /* 0 for a call that can only be recursive */
            /* All generated code is one function to the cost counter. To this one, each address that is called is
             * another. */
            uint32_t generated_cost_counter;
        };
        uint64_t traits; /* eight bits an instruction, lowest first */
    };
};

/* The switches of a thread. It counts while both are on. */
enum { ENGINE_INSTRUMENTS = 1, ENGINE_COLLECTS = 2 };

/* Written by the supervisor, before it hands a log over. */
struct engine_settings {
    uint32_t switches;         /* at the start of an image */
    uint32_t resumed_switches; /* those that a resume turns on */
    uint32_t is_repeatable;
    uint32_t events; /* a bit for each that is on, beside Ir */
    uint32_t counts_jumps;
    uint32_t counts_only_calls; /* with the switches off and no costs, for a sampler */
    /* A function has a context for each list of so many nearest callers, and for each of so many levels of recursion.
     */
    uint32_t has_contexts, separate_callers, separate_recursions;
    uint32_t executes_natively; /* a program that the first one executes is not counted */
    uint32_t ignores_requests;  /* those of tacho.h */
    struct engine_geometry caches[ENGINE_CACHES];
};

enum engine_landmark_kind {
    ENGINE_LANDMARK_COPY,      /* the program's instructions from the address on, byte for byte */
    ENGINE_LANDMARK_REWRITTEN, /* all stands for the instruction at the address */
    /* The engine's own code. At its first byte the thread is about to run the address, unless that is 0. */
    ENGINE_LANDMARK_OWN,
};

/* What the hot code is, from an offset in the cache up to the next landmark's. The address is the process's. */
struct engine_landmark {
    uint32_t code, kind;
    uint64_t address;
};

struct engine_layout {
    uint64_t cache, hot_end;
    /* Just past the instructions that make the program's system calls. During one, rsp, rbp and rbx are the program's,
     * and r15 is its pc. */
    uint64_t system_calls[2];
};

struct engine_log {
    /* Grows after each record is complete. After a fork, earlier records are in the parent's log. */
    uint64_t record_count;
    int32_t pid, parent_pid;
    uint32_t has_ended;    /* by exit or exec, rather than by a signal */
    uint32_t is_executing; /* another program, so that has_ended is by exec */
    /* The counters in use are those from ENGINE_HEADER_COUNTERS and from the capacity, up to these. */
    uint32_t other_counters_end, block_counters_end;
    struct engine_settings settings;
    /* How often the run has been resumed. The supervisor raises it, and then clears each thread's doorbell. */
    uint32_t resume_count;
    uint64_t landmark_count; /* like record_count */
    struct engine_layout layout;
    struct engine_record records[];
};

/* Each of a thread's running totals starts at this bias. A call that opens its callee's outermost activation
 * subtracts the total from its cost counter, and the return adds it. So a negative cost counter is an open call, which
 * the supervisor can settle without knowing where the thread stopped. */
#define ENGINE_TOTAL_BIAS (INT64_C(1) << 62)

enum { ENGINE_SYSTEM_CALLS = 512, ENGINE_SIGNALS = 65 };

/* The start of a counter file. Counters are 64-bit words, numbered from the start of the file. */
struct engine_thread_header {
    int32_t pid, tid;
    uint32_t thread_count; /* later threads reuse the counters of those that have ended */
    uint32_t is_settled;   /* in a system call or ended, so that total must equal what the counters add up to */
    int64_t total;
    int64_t totals[ENGINE_EVENTS]; /* of the other events */
    uint64_t doorbell; /* an address that uncounted code keeps reading, so that 0 brings the thread to the engine */
    uint32_t switches; /* for the supervisor to show */
    char name[16];
    /* The program's, at its latest system call. The kernel shows neither of a blocked thread. */
    uint64_t system_call_pc, system_call_rbp;
    int64_t system_calls[ENGINE_SYSTEM_CALLS]; /* by number; the last stands for all higher ones */
    int64_t signals[ENGINE_SIGNALS];           /* that entered a handler, or ended the program with a fault */
};

/* The last two are the engine's scratch. */
enum { ENGINE_HEADER_COUNTERS = 1024, ENGINE_SPARE_COUNTERS = ENGINE_HEADER_COUNTERS - 2 };
_Static_assert(sizeof(struct engine_thread_header) <= ENGINE_SPARE_COUNTERS * sizeof(int64_t), "the header fits");

/* The capacity, a power of two, is the most blocks that an image can have. All other sizes follow from it. */
enum { ENGINE_FULL_CAPACITY = 1 << 22, ENGINE_LEAST_CAPACITY = 1 << 14 };

/* Simulation takes more code and counters for each block. */
enum { ENGINE_SIMULATING_CAPACITY = 2 * ENGINE_FULL_CAPACITY };

/* A generous bound on the address space that a one-thread engine takes for each unit of capacity. */
enum { ENGINE_BYTES_PER_CAPACITY = 512 };

static inline uint64_t engine_counter_file_size(uint64_t capacity) {
    return 2 * capacity * sizeof(int64_t);
}

static inline uint64_t engine_record_limit(uint64_t capacity) {
    return 2 * capacity;
}

static inline uint64_t engine_log_size(uint64_t capacity) {
    return sizeof(struct engine_log) + engine_record_limit(capacity) * sizeof(struct engine_record);
}

/* Landmarks are in the second half of the records' room. With only calls counted, each record has a counter from the
 * lower half of a counter file, so none gets that far. */
static inline struct engine_landmark *engine_landmarks(struct engine_log *log, uint64_t capacity) {
    return (struct engine_landmark *)&log->records[capacity];
}

static inline uint64_t engine_landmark_limit(uint64_t capacity) {
    return capacity * sizeof(struct engine_record) / sizeof(struct engine_landmark);
}
