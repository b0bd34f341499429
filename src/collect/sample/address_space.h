/* The code that one process has mapped, and the unwinding of its threads' stacks. Used by one thread. */
#pragma once

#include <sys/types.h>

#include "collect/catalog.h"
#include "collect/sample/stack.h"
#include "unwind/registers_x86_64.h"

struct object_cache;
struct address_space;
struct address_space *address_space_create(struct object_cache *cache, pid_t pid);
struct address_space *address_space_fork(const struct address_space *parent, pid_t child);
/* Accepts NULL. */
void address_space_destroy(struct address_space *space);

/* An executable mapping, as perf or /proc/PID/maps describes it. The process may have ended by now. */
struct mapping {
    uint64_t start, end, offset;
    uint64_t inode;
    const char *path; /* or "[vdso]", "//anon", "" and the like */
};

/* Replaces whatever was there. */
void address_space_map(struct address_space *space, const struct mapping *mapping);

/* Reads /proc/PID/maps. From then on the space does so by itself, when it meets an unknown address or its copy is old,
 * if it is told that nobody will report new mappings. */
void address_space_read_maps(struct address_space *space, bool keep_current);

/* The catalog's id of the main program, or CATALOG_ANONYMOUS while that is unknown. */
uint32_t address_space_executable(struct address_space *space);

struct thread_snapshot {
    pid_t tid;
    uint64_t registers[DWARF_REGISTERS];
    uint32_t known_registers; /* a bit each; a blocked thread shows only rsp and rip */
    bool is_in_syscall;       /* rip is just past a system call instruction */
    const uint8_t *stack;     /* a copy from rsp upward, which may be empty */
    size_t stack_size;
    bool is_standing_still; /* so what is read from it now is as good as the copy */
};

/* Appends the thread's frames, and sets the quality. A cut stack ends with MARKER_CUT_STACK. */
void address_space_unwind(struct address_space *space, const struct thread_snapshot *snapshot, struct stack *stack);

bool address_space_is_32_bit(struct address_space *space);
