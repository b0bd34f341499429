#include "engine/loader/initial_stack.h"

#include <string.h>

struct initial_stack initial_stack_parse(uintptr_t *start) {
    struct initial_stack stack = {.start = start, .arguments = (char **)(start + 1)};
    stack.environment = stack.arguments + *start + 1;
    char **end = stack.environment;
    while (*end)
        end++;
    stack.auxiliary = (Elf64_auxv_t *)(end + 1);
    return stack;
}

static char **environment_end(const struct initial_stack *stack) {
    return (char **)stack->auxiliary - 1;
}

char *initial_stack_last_variable(const struct initial_stack *stack) {
    return *stack->environment ? environment_end(stack)[-1] : NULL;
}

static Elf64_auxv_t *find(const struct initial_stack *stack, uint64_t type) {
    Elf64_auxv_t *entry = stack->auxiliary;
    while (entry->a_type != AT_NULL && entry->a_type != type)
        entry++;
    return entry;
}

uint64_t initial_stack_get(const struct initial_stack *stack, uint64_t type) {
    return find(stack, type)->a_un.a_val;
}

void initial_stack_set(const struct initial_stack *stack, uint64_t type, uint64_t value) {
    Elf64_auxv_t *entry = find(stack, type);
    if (entry->a_type == type)
        entry->a_un.a_val = value;
}

/* The path goes below the other strings, because the entry's bytes stay visible in /proc/self/environ. */
void initial_stack_remove_last_variable(struct initial_stack *stack, const char *path) {
    char *variable = initial_stack_last_variable(stack), *end = (char *)(find(stack, AT_NULL) + 1);
    size_t path_size = strlen(path) + 1, room = (path_size + 15) & -(size_t)16;
    char *head_end = (char *)(environment_end(stack) - 1), *tail = (char *)environment_end(stack);
    char *start = (char *)stack->start;
    memmove(start - room, start, (size_t)(head_end - start));
    memmove(head_end - room, tail, (size_t)(end - tail));
    memcpy(end - room, path, path_size);
    memset(variable, 0, strlen(variable));
    *stack = initial_stack_parse((uintptr_t *)(start - room));
    initial_stack_set(stack, AT_EXECFN, (uintptr_t)(end - room));
}
