/* The callgrind reader's state, shared by its parts: the header lines, the names, and the lines of costs.
 * A file is a series of sections, each with the facts of one thread in one part. */
#pragma once

#include "formats/import/graph_rows.h"

enum name_kind { OBJECT_NAMES, FILE_NAMES, FUNCTION_NAMES, NAME_KINDS };
enum position_kind { POSITION_ADDRESS, POSITION_LINE, POSITION_BLOCK, POSITION_KINDS };
enum creator { CREATOR_OTHER, CREATOR_CALLGRIND, CREATOR_XDEBUG, CREATOR_YAPPI, CREATOR_TACHO };

/* The sums of a file's summary: or totals: lines. */
struct claim {
    bool covers_all; /* no cost line follows the last of them */
    size_t lines;
    int64_t last[PROFILE_MAX_EVENTS]; /* ABSENT for what that line leaves out */
    int64_t costs[PROFILE_MAX_EVENTS];
};

struct callgrind_header {
    enum creator creator;
    uint32_t pid, thread, part;
    string_id trigger;
    bool changed; /* since the last cost line */
    size_t event_count;
    event_id events[PROFILE_MAX_EVENTS]; /* by column */
    size_t position_count;
    enum position_kind positions[POSITION_KINDS];
    struct claim summary, totals;
    struct map descriptions; /* by an event's name */
    struct map parts;        /* by number */
};

/* A function as the file names it. */
struct function_key {
    string_id name, file, object;
};

/* Stands for a name that the file has not given, where 0 is one that it calls unknown. */
#define NOT_GIVEN UINT32_MAX

struct callgrind_names {
    struct map by_number[NAME_KINDS];
    struct interner keys;
    ARRAY(function_id) functions; /* by key */
    struct function_key current;
    struct function_key callee;
    struct function_key jump_target;
    string_id line_file; /* differs from the function's file in inlined code */
    bool has_function_files;
    bool has_callee_files;
    bool has_undefined_numbers;
    function_id function; /* `current`, or NOT_GIVEN until a cost line needs it */
};

void callgrind_header_init(struct callgrind_header *header);
void callgrind_header_deinit(struct callgrind_header *header);
/* Takes a "KEY: VALUE" line. */
MUST_CHECK struct error *callgrind_take_header(struct callgrind_header *header, struct import *import, const char *key,
                                               const char *value);
struct section callgrind_section(struct callgrind_header *header, struct import *import);
/* Compares the header's claims with the costs read. */
void callgrind_finish_header(const struct callgrind_header *header, struct import *import);

void callgrind_names_init(struct callgrind_names *names);
void callgrind_names_deinit(struct callgrind_names *names);
/* Takes a "KEY=NAME" line. */
MUST_CHECK struct error *callgrind_take_name(struct callgrind_names *names, struct import *import, const char *key,
                                             const char *value);
function_id callgrind_function(struct callgrind_names *names, struct profile *profile, enum creator creator,
                               struct function_key key);
/* Some writers never give a callee's file. Points their calls at the one function of that name that has costs. */
void callgrind_match_callees(const struct callgrind_names *names, struct profile *profile);
