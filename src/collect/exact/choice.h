/* The functions that options such as --only name. They are found by their symbols, before their code first runs. */
#pragma once

#include "collect/catalog.h"
#include "engine/shared.h"

enum function_role {
    ROLE_ONLY = ENGINE_RANGE_CHOSEN,
    ROLE_SKIPPED = ENGINE_RANGE_SKIPPED,
    ROLE_DUMP_BEFORE = ENGINE_RANGE_DUMP_BEFORE,
    ROLE_DUMP_AFTER = ENGINE_RANGE_DUMP_AFTER,
    ROLE_ZERO_BEFORE = ENGINE_RANGE_ZERO_BEFORE,
};

struct function_rule {
    enum function_role role;
    const char *pattern;
};

struct choice {
    ARRAY(struct chosen_pattern) patterns;
    ARRAY(uint8_t *) by_object;
    unsigned roles; /* that any pattern has */
    bool keeps_plt;
};

void choice_init(struct choice *choice, const struct function_rule *rules, size_t count, bool keeps_plt);
void choice_deinit(struct choice *choice);

/* The roles of each function in the binary's map. NULL if there are no patterns. */
const uint8_t *choice_in_object(struct choice *choice, uint32_t object, struct binary *binary);

/* Of a function in an object's map, for the caller to free; or NULL. */
char *choice_name(struct catalog *catalog, uint32_t object, uint32_t function);

/* Warns of each pattern that matched nothing. Returns false if some have ROLE_ONLY, and that is so of them all. */
bool choice_warn(const struct choice *choice, struct catalog *catalog, struct profile *profile);
