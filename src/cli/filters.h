/* The filters, which are the same in every reading command. */
#pragma once

#include "analyse/filter.h"
#include "cli/command.h"

/* A filter's key is this plus its kind, clear of any command's own keys. */
enum { FIRST_FILTER_KEY = FIRST_LONG_ONLY_KEY + 256, TIME_FILTER_KEY = FIRST_FILTER_KEY + FILTER_KINDS };

/* Rows for a table of options; a comma follows it. */
// clang-format off
#define FILTER_OPTIONS                                                                                                \
    {FIRST_FILTER_KEY + FILTER_FOCUS, "focus", "FUNCTION", "only the cost in this function and what it calls"},       \
    {FIRST_FILTER_KEY + FILTER_IGNORE, "ignore", "FUNCTION", "all but the cost in this function and what it calls"},  \
    {FIRST_FILTER_KEY + FILTER_OBJECT, "object", "NAME", "only the functions of this executable or library"},         \
    {FIRST_FILTER_KEY + FILTER_THREAD, "thread", "TID|NAME", "only these threads; numbers may be a list: 1,4-7"},     \
    {FIRST_FILTER_KEY + FILTER_PROCESS, "process", "PID|NAME", "only these processes"},                               \
    {FIRST_FILTER_KEY + FILTER_RANK, "rank", "RANK", "only these MPI ranks"},                                         \
    {FIRST_FILTER_KEY + FILTER_PART, "part", "NUMBER|LABEL", "only these parts of a run with dumps"},                 \
    {TIME_FILTER_KEY, "time", "FROM:TO", "only these seconds of a recording; either end may be left out"}
// clang-format on

/* All zeros keeps everything. */
struct filter_request {
    struct filter filter;
    char *words; /* those that remove cost, as they were given; or NULL */
};

void filter_request_deinit(struct filter_request *request);

/* Whether the key was a filter's. Exits on a wrong value. */
bool filter_take_option(struct filter_request *request, const struct arguments *arguments, int key);
