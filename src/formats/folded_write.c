/* Writing folded stacks, as flame graph tools read them: "outer;inner COST", a line for each chain of functions. */
#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "formats/write.h"

/* The format has no comments, so the label is a frame, which then shows in the picture. */
#define ESTIMATE_LABEL "[estimated from call edges]"

struct chain {
    uint32_t parent;
    function_id function;
    int64_t cost;
};

struct writer {
    struct export_names names;
    struct all_stacks stacks;
    ARRAY(struct chain) chains; /* 0 is above the roots */
    text_list frames;           /* by function */
};

static void writer_deinit(struct writer *writer) {
    export_names_deinit(&writer->names);
    all_stacks_deinit(&writer->stacks);
    array_deinit(&writer->chains);
    text_list_deinit(&writer->frames);
}

static void sum_chains(struct writer *writer, const struct profile *profile, event_id event) {
    const struct all_stacks *stacks = &writer->stacks;
    CLEANUP_MAP struct map children = {0};
    CLEANUP_FREE uint32_t *chain_of = must_calloc(stacks->nodes.count, sizeof *chain_of);
    array_resize(&writer->chains, 1);
    for (node_id id = 0; id < stacks->nodes.count; id++) {
        const struct stack_node *node = &stacks->nodes.items[id];
        struct chain chain = {node->parent ? chain_of[node->parent] : 0,
                              profile->locations.items[node->location].function, 0};
        chain_of[id] = map_get_or_set(&children, map_pair_key(chain.parent, chain.function), writer->chains.count);
        if (chain_of[id] == writer->chains.count)
            array_push(&writer->chains, chain);
    }
    for (size_t row = 0; row < stacks->samples.count; row++)
        writer->chains.items[chain_of[stacks->samples.items[row].node]].cost +=
            cost_or_zero(cost_at(&stacks->costs, event, row));
}

/* A semicolon would split the name; readers trim spaces, and skip a line that starts with "#". */
static const char *frame_text(struct writer *writer, function_id function) {
    char **text = &writer->frames.items[function];
    if (*text)
        return *text;
    CLEANUP_FREE char *name = export_name(&writer->names, function);
    size_t size;
    FILE *stream = allocated(open_memstream(text, &size));
    for (const char *at = name; *at; at++) {
        if (*at == ';' || (*at == ' ' && (at == name || !at[1])) || (*at == '#' && at == name))
            fprintf(stream, "\\x%02x", *at);
        else
            fputc(*at, stream);
    }
    if (fclose(stream) != 0)
        out_of_memory();
    return *text;
}

static void write_line(struct writer *writer, FILE *stream, uint32_t innermost) {
    CLEANUP_ARRAY ARRAY(function_id) path = {0};
    for (uint32_t chain = innermost; chain; chain = writer->chains.items[chain].parent)
        array_push(&path, writer->chains.items[chain].function);
    if (writer->stacks.estimated)
        fputs(ESTIMATE_LABEL ";", stream);
    while (path.count) {
        fputs(frame_text(writer, path.items[--path.count]), stream);
        fputc(path.count ? ';' : ' ', stream);
    }
    fprintf(stream, "%" PRId64 "\n", writer->chains.items[innermost].cost);
}

struct error *folded_write(struct export_job *job) {
    const struct profile *profile = job->profile;
    event_id event = job->events.items[0];
    const char *event_name = profile_text(profile, profile->events.items[event].name);
    CLEANUP(writer_deinit) struct writer writer = {0};
    TRY(export_stacks(job, &writer.stacks));
    sum_chains(&writer, profile, event);
    bool has_cost = false;
    array_for_each (chain, &writer.chains) {
        if (chain->cost < 0)
            return error_create("event %s has negative costs, which folded stacks cannot hold", event_name);
        has_cost |= chain->cost > 0;
    }
    if (!has_cost)
        export_note(job, "event %s has no cost, so the file is empty", event_name);
    export_note_scales(job);
    export_note_dropped(job, KEEPS_STACKS);

    export_names_init(&writer.names, profile);
    array_resize(&writer.frames, profile->functions.count);
    for (uint32_t chain = 1; chain < writer.chains.count && !ferror(job->stream); chain++)
        if (writer.chains.items[chain].cost)
            write_line(&writer, job->stream, chain);
    return NULL;
}
