/* Source files with the cost and the calls of each line. It holds no text: that comes from annotate/sources.h. */
#pragma once

#include "annotate/listing.h"
#include "annotate/sources.h"
#include "base/text.h"

#define CLEANUP_ANNOTATION CLEANUP(annotation_deinit)

struct annotated_line {
    uint32_t number;
    function_id function; /* one that it lies in */
    int64_t self;
    /* How often its most frequent instruction ran, summed over the copies that inlining made. ABSENT if unknown, and 0
     * if it has code and none of that ran. */
    int64_t executions;
    call_rows calls; /* the costliest first, inlined ones among them */
};

/* The copy of a line in one physical function and one chain of inlined calls. */
struct line_copy {
    uint32_t line;
    function_id function;
    uint64_t address; /* of its most frequent instruction */
    int64_t executions;
};

typedef ARRAY(struct line_copy) line_copies;

struct annotated_file {
    string_id path;
    object_id object; /* one that was compiled from it */
    int64_t self;
    int64_t costliest_call;             /* from code that was not itself inlined */
    ARRAY(struct annotated_line) lines; /* by number */
    ARRAY(function_id) functions;       /* the physical ones with code from it */
    line_copies copies;                 /* what the lines' executions are sums of */
};

struct annotation {
    const struct ledger *ledger;
    ARRAY(struct annotated_file) files; /* the costliest first */
    int64_t self;                       /* of all that is chosen */
    int64_t without_lines;              /* the part of that which has no line */
    struct map lines_that_ran;
    struct map addresses_that_ran;
};

struct hot_line {
    const struct annotated_file *file;
    const struct annotated_line *line;
};

/* Lines `first` to `last`. */
struct excerpt {
    uint32_t first;
    uint32_t last;
};

typedef ARRAY(struct excerpt) excerpts;

/* From the ledger's chosen entries. It reads no file, and leaves every line's executions ABSENT. */
void annotation_init(struct annotation *annotation, const struct ledger *ledger);
void annotation_deinit(struct annotation *annotation);

/* Adds one file's executions and the lines that never ran, if the profile is exact. `doubts` gets what is unknown for
 * want of the binaries, and the signs that the source is not what ran. Call it once for a file; it moves the lines. */
void annotation_examine_file(struct annotation *annotation, struct binaries *binaries, struct annotated_file *file,
                             const struct source *source, text_list *doubts);

/* Fills in up to `most` lines, by self cost, and returns how many. */
size_t annotation_hottest(const struct annotation *annotation, struct hot_line *hottest, size_t most);

/* The line, or NULL if there is nothing to say of it. */
struct annotated_line *annotated_file_line(const struct annotated_file *file, uint32_t number);

/* Adds the stretches within `context` lines of a line that has a call or a cost, each of at least `least`.
 * They pass the end of a source with `line_count` lines only for such a line itself. */
void annotated_file_excerpts(const struct annotated_file *file, int64_t least, uint32_t context, uint32_t line_count,
                             excerpts *result);

/* Orders the lines by number. */
void annotated_file_sort(struct annotated_file *file);
