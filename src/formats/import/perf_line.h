/* The lines of `perf script`. A sample is a heading, then a line for each frame from the innermost out:
 *
 *     COMMAND [PID/]TID [[CPU]] [MODE] [TIME:] [PERIOD] [EVENT:] [FRAME, or a tracepoint's fields]
 *         ADDRESS SYMBOL[+OFFSET] [(OBJECT)]
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    const char *start;
    size_t length;
};

struct perf_heading {
    struct span command;
    uint32_t pid; /* 0 if the line has only a tid */
    uint32_t tid;
    int64_t time;   /* in nanoseconds, or ABSENT */
    int64_t period; /* or ABSENT */
    struct span event;
    const char *rest;
};

struct perf_frame {
    uint64_t address;
    struct span symbol;
    struct span object;
    bool inlined;
};

bool perf_parse_heading(const char *line, struct perf_heading *heading);
bool perf_parse_frame(const char *line, struct perf_frame *frame);

/* Whether it has the fields that follow a stack: registers, or the instruction's bytes. */
bool perf_is_end_of_sample(const char *line);
