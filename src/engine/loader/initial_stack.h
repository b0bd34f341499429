/* The stack that the kernel built for the engine, which becomes the program's. */
#pragma once

#include <elf.h>
#include <stdint.h>

struct initial_stack {
    uintptr_t *start; /* at argc */
    char **arguments, **environment;
    Elf64_auxv_t *auxiliary;
};

struct initial_stack initial_stack_parse(uintptr_t *start);

/* The last environment entry, or NULL. */
char *initial_stack_last_variable(const struct initial_stack *stack);

/* Removes that entry, and makes the path, which may lie in it, AT_EXECFN. The stack's start moves. */
void initial_stack_remove_last_variable(struct initial_stack *stack, const char *path);

uint64_t initial_stack_get(const struct initial_stack *stack, uint64_t type);
void initial_stack_set(const struct initial_stack *stack, uint64_t type, uint64_t value);
