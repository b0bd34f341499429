/* Turns captured stacks into nodes of a profile. Used by one thread, which need not be the one that unwinds. */
#pragma once

#include <sys/types.h>

#include "collect/catalog.h"
#include "collect/sample/stack.h"

/* Quick names read neither debug info nor the kernel's symbols, and leave the binaries free for another profile. */
enum naming { NAMING_FULL, NAMING_QUICK };

struct stack_namer;
struct stack_namer *stack_namer_create(struct catalog *catalog, struct profile *profile, enum naming naming);
void stack_namer_destroy(struct stack_namer *namer);

/* The pid finds the perf map file that names a process's generated code. */
node_id stack_namer_add(struct stack_namer *namer, pid_t pid, const struct stack_frame *frames, size_t count);
location_id stack_namer_locate(struct stack_namer *namer, pid_t pid, struct stack_frame frame);

/* 0 for CATALOG_ANONYMOUS. */
object_id stack_namer_object(struct stack_namer *namer, uint32_t object);

/* For an object of the profile that a stack has had. NULL if it has no file that can be read. */
const struct binary *stack_namer_binary(const struct stack_namer *namer, object_id object);
/* The object must have a binary. */
location_id stack_namer_locate_in(struct stack_namer *namer, object_id object, uint64_t address);

void stack_namer_forget_process(struct stack_namer *namer, pid_t pid);
