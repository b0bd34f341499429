/* The strongly connected components of a directed graph: Tarjan's algorithm, with no recursion. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct edge {
    uint32_t from, to;
};

/* For each vertex, one vertex of its component, the same for all of them. The caller frees the result. */
uint32_t *find_components(size_t vertex_count, const struct edge *edges, size_t edge_count);
