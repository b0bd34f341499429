/* The functions that --only names. They are found by their symbols, before their code first runs. */
#pragma once

#include "collect/catalog.h"

struct choice {
    ARRAY(struct chosen_pattern) patterns;
    ARRAY(bool *) by_object;
};

void choice_init(struct choice *choice, const char *const *patterns, size_t count);
void choice_deinit(struct choice *choice);

/* Whether each function in the binary's map is chosen. NULL if there are no patterns. */
const bool *choice_in_object(struct choice *choice, uint32_t object, const struct binary *binary);

/* Warns of each pattern that matched nothing. Returns false if there are patterns, and that is so of them all. */
bool choice_warn(const struct choice *choice, struct catalog *catalog, struct profile *profile);
