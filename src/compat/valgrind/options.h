/* valgrind's options, from its files, VALGRIND_OPTS and the command line, as a request to count. */
#pragma once

#include "base/text.h"
#include "collect/exact/count.h"
#include "formats/formats.h"

enum valgrind_tool { TOOL_NONE = 0, TOOL_CALLGRIND = 1, TOOL_CACHEGRIND = 2 };

struct valgrind_options {
    enum valgrind_tool tool;
    const char *tool_name;
    bool wants_help, wants_version;
    struct count_request request;
    struct callgrind_layout layout;
    const char *out_file, *log_file; /* patterns; the second may be NULL */
    uint64_t log_fd, dump_blocks;
    int verbosity; /* 0 under -q, 1 by default */
    bool combines_dumps, separates_threads, silences_children;
    int64_t system_time_unit; /* in nanoseconds */

    /* As given, before they are turned into the request and the layout. */
    bool simulates_caches, simulates_branches, collects_bus, collects_at_start, instruments_at_start;
    bool dumps_addresses, dumps_lines, compresses_names, skips_plt, traces_children;
    uint64_t separate_callers, separate_recursions;
    ARRAY(struct function_rule) rules;
    text_list words;
};

/* The arguments end with NULL, and must outlive the options. Deinit is needed even after an error. */
MUST_CHECK struct error *valgrind_options_init(struct valgrind_options *options, char **arguments);
void valgrind_options_deinit(struct valgrind_options *options);

/* For help. False just after the last option. */
bool describe_valgrind_option(size_t index, const char **name, const char **value, const char **help);
