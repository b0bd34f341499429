/* What gprof's listings are made from: symbols with time and calls, and the arcs between them. A symbol is a function,
 * or under -l one stretch of code of one source line. Symbols, arcs and cycles refer to each other by index. */
#pragma once

#include "annotate/search.h"
#include "base/text.h"
#include "formats/gmon/gmon.h"

#define CLEANUP_GPROF_TABLE CLEANUP(gprof_table_deinit)
#define NO_SYMBOL UINT32_MAX

typedef ARRAY(const char *) symspecs;
typedef ARRAY(uint32_t) index_list;

struct selection {
    symspecs wanted, unwanted;
};

/* The strings are borrowed. */
struct gprof_options {
    struct selection flat, graph, time, source, counts;
    symspecs dropped_arcs; /* each is "FROM/TO" */
    struct search_options search;
    int top_lines, width;
    bool brief, by_line, unused_too, mangled, no_statics, full_paths, inline_files, all_lines;
};

struct symbol {
    uint64_t address;
    const char *name;  /* the linkage name */
    const char *shown; /* printable */
    uint32_t file;     /* in the table's files; 0 for none */
    uint32_t line;
    object_id object;
    bool is_static, is_function, is_line;
    double self;    /* in samples, as are all times */
    uint64_t calls; /* from other symbols */
    uint64_t self_calls;
    index_list callers, callees; /* arcs, oldest first */

    /* The rest is from gprof_propagate. */
    uint32_t cycle; /* the symbol that stands for its cycle, or else itself */
    uint32_t cycle_number;
    index_list members; /* only a cycle has them */
    double children;
    double counted; /* the part of its time that the call graph counts */
    double counted_self, counted_children;
    bool is_printed;
};

struct arc {
    uint32_t caller, callee;
    uint64_t count;
    double self, children;
};

struct gprof_table {
    const struct gprof_options *options;
    ARRAY(struct symbol) symbols; /* cycles come last */
    ARRAY(struct arc) arcs;
    struct map arcs_by_ends;
    struct interner names, files;
    text_list notes; /* for standard error */

    bool is_measured; /* arcs come with their times, which are otherwise estimated from their counts */
    double total;     /* of the flat profile */
    double graph_total;
    double rate; /* samples in one unit */
    long bytes_per_sample;
    const char *unit;
    const char *unit_symbol; /* for the columns of cost per call, where it takes a prefix */
    double unit_size;        /* in what that symbol stands for */
};

void gprof_table_init(struct gprof_table *table, const struct gprof_options *options);
void gprof_table_deinit(struct gprof_table *table);

/* A copy that lives as long as the table. */
const char *gprof_keep(struct gprof_table *table, const char *text);
const char *gprof_keep_printable(struct gprof_table *table, const char *text);

/* Gives the symbol a file and a line, if it has both. */
void gprof_place(struct gprof_table *table, struct symbol *symbol, const char *file, uint32_t line);

/* The file's path, or only its last part. */
const char *gprof_file_name(const struct gprof_table *table, uint32_t file, bool full);

/* Adds to the arc between the two, unless -k drops it. */
void gprof_add_arc(struct gprof_table *table, struct arc addend);

/* Whether a symspec names the symbol: FILE.EXT, FUNCTION, LINE, FILE:, :FUNCTION, FILE:FUNCTION or FILE:LINE. */
bool gprof_matches(const struct gprof_table *table, const char *symspec, const struct symbol *symbol);

enum verdict { WANTED, UNWANTED, NOT_NAMED, LEFT_OUT /* others are wanted, and it is not named */ };

/* Which symbols a selection takes. Wanted wins over unwanted. The caller frees the array of enum verdict. */
uint8_t *gprof_select(struct gprof_table *table, const struct selection *selection);

/* For the listings in which callees do not follow their callers. The caller frees it. */
bool *gprof_select_alone(struct gprof_table *table, const struct selection *selection);

MUST_CHECK struct error *gprof_table_from_gmon(struct gprof_table *table, struct gmon *gmon);
MUST_CHECK struct error *gprof_table_from_profile(struct gprof_table *table, const struct profile *profile);

/* Finds the cycles, and passes time from callees up to their callers. */
void gprof_propagate(struct gprof_table *table);

/* Stable. */
void gprof_sort(const struct gprof_table *table, index_list *list,
                int (*compare)(const struct gprof_table *table, uint32_t left, uint32_t right));

/* Returns the number of bytes printed. */
int gprof_print_name(const struct gprof_table *table, const struct symbol *symbol, FILE *stream);

void gprof_print_flat(struct gprof_table *table, FILE *stream);
void gprof_print_graph(struct gprof_table *table, FILE *stream);
void gprof_print_counts(struct gprof_table *table, FILE *stream);
void gprof_print_source(struct gprof_table *table, const struct profile *profile, FILE *stream);
void gprof_write_sum(const struct gprof_table *table, const struct gmon *gmon, FILE *stream);
