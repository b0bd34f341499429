/* Reading folded stacks: a line has frames from the outermost in, joined by semicolons, then a blank and a cost. */
#include <math.h>

#include "formats/import/import.h"
#include "formats/import/scan.h"

/* The event's scale, once some cost has a fraction. */
enum { FRACTION_SCALE = 1000000 };

struct folded {
    struct import *import;
    event_id event;
    struct map locations; /* by name */
    uint64_t stacks;
    uint64_t stacks_with_two_costs;
    bool rounded;
};

static void folded_deinit(struct folded *folded) {
    map_deinit(&folded->locations);
}

static const char *last_word(const char *start, const char *end) {
    while (end > start && !is_blank(end[-1]))
        end--;
    return end;
}

static bool is_cost(const char *word) {
    char *end;
    if (!is_digit(word[*word == '-']) || !ends_word(word[strspn(word, "0123456789.eE+-")]))
        return false;
    return isfinite(strtod(word, &end)) && ends_word(*end);
}

bool folded_recognise(const char *line) {
    const char *cost = last_word(line, strchr(line, '\0'));
    return cost > line && (is_cost(cost) || (is_digit(*cost) && strchr(line, ';')));
}

static struct error *multiply(int64_t *cost, int64_t factor) {
    return __builtin_mul_overflow(*cost, factor, cost) || *cost < -PROFILE_MAX_SUM || *cost > PROFILE_MAX_SUM
               ? sum_too_large()
               : NULL;
}

static struct error *allow_fractions(struct profile *profile, event_id event) {
    array_for_each (cost, &profile->sample_costs.by_event[event])
        TRY(multiply(cost, FRACTION_SCALE));
    profile->events.items[event].scale = FRACTION_SCALE;
    return NULL;
}

static struct error *parse_cost(struct folded *folded, const char *word, int64_t *cost) {
    if (!is_cost(word))
        return bad_word(word, "is not a cost: a stack ends with a blank and a number such as 1234 or 12.5");
    const struct event *event = &folded->import->profile->events.items[folded->event];
    /* A long double holds every whole cost exactly. */
    long double value = strtold(word, NULL);
    if (value != truncl(value) && event->scale == 1)
        TRY(allow_fractions(folded->import->profile, folded->event));
    value *= event->scale;
    if (fabsl(value) > PROFILE_MAX_SUM)
        return sum_too_large();
    *cost = llroundl(value);
    folded->rounded |= value && !*cost;
    return NULL;
}

static struct error *descend(struct folded *folded, const char *frame, const char *end, node_id *node) {
    struct profile *profile = folded->import->profile;
    string_id name;
    TRY(import_string(folded->import, frame, end - frame, &name));
    location_id location = map_get_or_set(&folded->locations, name, profile->locations.count);
    if (location == profile->locations.count) {
        function_id function = profile_intern_function(profile, (struct function){.name = name});
        profile_add_location(profile, (struct location){.function = function});
    }
    *node = profile_intern_node(profile, (struct stack_node){*node, location});
    return NULL;
}

static struct error *take_line(void *reader, char *line) {
    struct folded *folded = reader;
    const char *start = skip_blanks(line);
    if (!*start || (*start == '#' && (is_blank(start[1]) || !folded_recognise(start))))
        return NULL;
    const char *end = last_word(line, strchr(line, '\0'));
    if (end == line)
        return error_create("the stack has no cost after it");
    int64_t cost = 0;
    TRY(parse_cost(folded, end, &cost));
    while (end > start && is_blank(end[-1]))
        end--;
    const char *word_before = last_word(start, end);
    folded->stacks++;
    folded->stacks_with_two_costs += word_before > start && is_cost(word_before);

    node_id node = 0;
    size_t depth = 0;
    for (const char *frame = start; frame < end;) {
        const char *frame_end = memchr(frame, ';', end - frame) ?: end;
        TRY(import_check_depth(++depth));
        if (frame_end > frame)
            TRY(descend(folded, frame, frame_end, &node));
        frame = frame_end + 1;
    }
    if (folded->import->source.line_is_unended)
        import_doubt_end(folded->import, "the line has no line end");
    /* A cost may be samples, or bytes or microseconds, so the number of observations is not known. */
    size_t row;
    TRY(import_sample(folded->import, (struct sample){.time = ABSENT, .count = ABSENT, .node = node}, &row));
    return import_add_cost(&folded->import->profile->sample_costs, folded->event, row, cost);
}

struct error *folded_read(struct import *import) {
    CLEANUP(folded_deinit) struct folded folded = {.import = import};
    TRY(import_event(import, "samples", "count", &folded.event));
    TRY(import_lines(import, take_line, &folded));
    if (folded.stacks_with_two_costs == folded.stacks)
        profile_warn(import->profile, "every line of %s ends with two numbers; only the last is read as a cost",
                     import->name);
    if (folded.rounded)
        profile_warn(import->profile, "%s has costs under a millionth, which are read as 0", import->name);
    return NULL;
}
