/* A call tree from call edges alone. It assumes that a function divides its cost the same way whoever called it, so it
 * is exact only where each function has one caller. Recursive calls are left out. */
#pragma once

#include "analyse/tree.h"

/* A graph can have exponentially many paths, so a row below this part of the total gets no rows under it. */
enum { TREE_ESTIMATE_RESOLUTION = 10000 };

/* Fills an empty tree, but for its order. */
void tree_estimate(struct tree *tree, const struct profile *profile, const struct flat *flat, event_id event,
                   enum tree_direction direction);
