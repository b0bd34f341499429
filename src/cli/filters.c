#include "cli/filters.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

/* About thirty years, which is far from overflowing in nanoseconds. */
#define MOST_SECONDS 1e9

void filter_request_deinit(struct filter_request *request) {
    filter_deinit(&request->filter);
    free(request->words);
}

/* Reads seconds, if there are any, and returns what follows them. */
static const char *read_time(const char *text, int64_t *nanoseconds) {
    if (!isdigit((unsigned char)*text) && *text != '.')
        return text;
    char *end;
    double seconds = strtod(text, &end);
    if (strncmp(end, "ms", 2) == 0) {
        seconds /= 1000;
        end++;
    }
    *nanoseconds = llround(fmin(seconds, MOST_SECONDS) * SECOND);
    return end + (*end == 's');
}

static void take_time(struct filter *filter, const struct arguments *arguments) {
    if (filter->timed)
        usage_error(arguments, "--time may be given once");
    filter->timed = true;
    filter->to = INT64_MAX;
    const char *colon = read_time(arguments->value, &filter->from);
    if (*colon != ':' || *read_time(colon + 1, &filter->to) || filter->from >= filter->to)
        usage_error(arguments, "--time needs FROM:TO in seconds, the earlier first, not '%s'", arguments->value);
}

static void add_words(struct filter_request *request, const struct arguments *arguments, int key) {
    const struct option_spec *option = arguments->command->options;
    while (option->key != key)
        option++;
    CLEANUP_FREE char *before = request->words;
    CLEANUP_FREE char *value = shell_quote(arguments->value);
    request->words = must_asprintf("%s%s--%s %s", before ?: "", before ? " " : "", option->name, value);
}

bool filter_take_option(struct filter_request *request, const struct arguments *arguments, int key) {
    if (key < FIRST_FILTER_KEY || key > TIME_FILTER_KEY)
        return false;
    bool listed;
    if (key == FIRST_FILTER_KEY + FILTER_RANK && !filter_read_numbers(arguments->value, 0, &listed))
        usage_error(arguments, "--rank needs numbers, as in 0 or 1,4-7, not '%s'", arguments->value);
    if (key == TIME_FILTER_KEY)
        take_time(&request->filter, arguments);
    else
        array_push(&request->filter.values[key - FIRST_FILTER_KEY], arguments->value);
    if (key != FIRST_FILTER_KEY + FILTER_OBJECT)
        add_words(request, arguments, key);
    return true;
}
