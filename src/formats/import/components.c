#include "formats/import/components.h"

#include "base/cleanup.h"
#include "base/memory.h"

#define NONE UINT32_MAX

struct vertex {
    uint32_t next_edge; /* the first not yet followed */
    uint32_t parent;
    uint32_t order; /* from 1, as first visited */
    uint32_t lowest;
    uint32_t below; /* on the stack of vertices with no component yet */
};

struct search {
    const struct edge *edges;
    uint32_t *sibling; /* by edge: the next from the same vertex */
    struct vertex *vertices;
    uint32_t *components;
    uint32_t visited;
    uint32_t top;
};

static uint32_t enter(struct search *search, uint32_t id, uint32_t parent) {
    struct vertex *vertex = &search->vertices[id];
    vertex->parent = parent;
    vertex->order = vertex->lowest = ++search->visited;
    vertex->below = search->top;
    return search->top = id;
}

static void lower(struct vertex *vertex, uint32_t order) {
    if (order < vertex->lowest)
        vertex->lowest = order;
}

static uint32_t leave(struct search *search, uint32_t id) {
    const struct vertex *vertex = &search->vertices[id];
    while (vertex->lowest == vertex->order && search->components[id] == NONE) {
        search->components[search->top] = id;
        search->top = search->vertices[search->top].below;
    }
    if (vertex->parent != NONE)
        lower(&search->vertices[vertex->parent], vertex->lowest);
    return vertex->parent;
}

static void search_from(struct search *search, uint32_t root) {
    for (uint32_t id = enter(search, root, NONE); id != NONE;) {
        struct vertex *vertex = &search->vertices[id];
        if (vertex->next_edge == NONE) {
            id = leave(search, id);
            continue;
        }
        uint32_t to = search->edges[vertex->next_edge].to;
        vertex->next_edge = search->sibling[vertex->next_edge];
        if (!search->vertices[to].order)
            id = enter(search, to, id);
        else if (search->components[to] == NONE)
            lower(vertex, search->vertices[to].order);
    }
}

uint32_t *find_components(size_t vertex_count, const struct edge *edges, size_t edge_count) {
    CLEANUP_FREE uint32_t *sibling = must_calloc(edge_count, sizeof *sibling);
    CLEANUP_FREE struct vertex *vertices = must_calloc(vertex_count, sizeof *vertices);
    uint32_t *components = must_calloc(vertex_count, sizeof *components);
    for (size_t id = 0; id < vertex_count; id++)
        vertices[id].next_edge = components[id] = NONE;
    for (size_t edge = 0; edge < edge_count; edge++) {
        sibling[edge] = vertices[edges[edge].from].next_edge;
        vertices[edges[edge].from].next_edge = edge;
    }
    struct search search = {edges, sibling, vertices, components, .top = NONE};
    for (size_t root = 0; root < vertex_count; root++)
        if (!vertices[root].order)
            search_from(&search, root);
    return components;
}
