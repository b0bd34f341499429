/* tacho gprof: GNU gprof's command line and listings. */
#include <limits.h>
#include <string.h>

#include "cli/input.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "compat/gprof/table.h"

enum { DEMANGLE_KEY = FIRST_LONG_ONLY_KEY, NO_DEMANGLE_KEY, INLINE_FILES_KEY };
enum { DEFAULT_TOP_LINES = 10, DEFAULT_WIDTH = 80, MOST_OF_ANY_NUMBER = 1000000 };
enum listing { FLAT = 1, GRAPH = 2, COUNTS = 4, SOURCE = 8, SUM = 16 };

static const char not_supported[] = "not supported";

static const struct option_spec options[] = {
    {'p', "flat-profile", "[SYMSPEC]", "print the flat profile, of these functions alone"},
    {'P', "no-flat-profile", "[SYMSPEC]", "leave it out, or print it without these"},
    {'q', "graph", "[SYMSPEC]", "print the call graph, of these and what they call"},
    {'Q', "no-graph", "[SYMSPEC]", "leave it out, or print it without these"},
    {'A', "annotated-source", "[SYMSPEC]", "print the source with counts of calls"},
    {'J', "no-annotated-source", "[SYMSPEC]", "leave it out, or print it without these"},
    {'C', "exec-counts", "[SYMSPEC]", "list the counts of calls"},
    {'Z', "no-exec-counts", "[SYMSPEC]", "leave them out, or list them without these"},
    {'b', "brief", NULL, "leave out the explanations"},
    {'f', "focus", "SYMSPEC", "in the call graph, print only this and what it calls"},
    {'F', "focus-time", "SYMSPEC", "-f and -n together"},
    {'e', "exclude", "SYMSPEC", "in the call graph, print no block for this"},
    {'E', "exclude-time", "SYMSPEC", "-e and -N together"},
    {'n', "time", "SYMSPEC", "in the call graph, count only the time of this and what it calls"},
    {'N', "no-time", "SYMSPEC", "in the call graph, do not count the time of this"},
    {'k', "drop-arcs", "FROM/TO", "ignore the calls from one symspec to another"},
    {'z', "display-unused-functions", NULL, "also list functions with no time and no calls"},
    {'l', "line", NULL, "list source lines in place of functions"},
    {'a', "no-static", NULL, "give a static function's figures to the function before it"},
    {'s', "sum", NULL, "write the sum of the gmon.out files to gmon.sum"},
    {'I', "directory-path", "DIRS", "look for sources here too; colons separate folders"},
    {'L', "print-path", NULL, "print whole paths"},
    {INLINE_FILES_KEY, "inline-file-names", NULL, "print each function's file and line"},
    {'x', "all-lines", NULL, "with -A -l, put a function's count beside all its lines"},
    {'t', "table-length", "N", "list a source file's top N lines (default: 10)"},
    {'w', "width", "N", "the width of the index (default: 80)"},
    {DEMANGLE_KEY, "demangle", "[STYLE]", "print names as in the source (default); auto, gnu-v3 or rust"},
    {NO_DEMANGLE_KEY, "no-demangle", NULL, "print linkage names"},
    {'v', "version", NULL, "print the version"},
    {'B', "call-graph", NULL, "the same as -q"},
    {'c', "static-call-graph", NULL, not_supported},
    {'d', "debug", "[LEVEL]", not_supported},
    {'D', "ignore-non-functions", NULL, not_supported},
    {'i', "file-info", NULL, not_supported},
    {'m', "min-count", "N", not_supported},
    {'O', "file-format", "NAME", not_supported},
    {'r', "function-ordering", NULL, not_supported},
    {'R', "file-ordering", "MAP", not_supported},
    {'S', "external-symbol-table", "FILE", not_supported},
    {'T', "traditional", NULL, not_supported},
    {'y', "separate-files", NULL, not_supported},
    {0},
};

struct request {
    struct gprof_options options;
    unsigned listings; /* those asked for */
    unsigned named;    /* those that any option spoke of */
    struct interner folders;
    bool wants_version;
};

static void request_deinit(struct request *request) {
    struct gprof_options *chosen = &request->options;
    struct selection *selections[] = {&chosen->flat, &chosen->graph, &chosen->time, &chosen->source, &chosen->counts};
    for (size_t i = 0; i < LENGTH_OF(selections); i++) {
        array_deinit(&selections[i]->wanted);
        array_deinit(&selections[i]->unwanted);
    }
    array_deinit(&chosen->dropped_arcs);
    search_options_deinit(&chosen->search);
    interner_deinit(&request->folders);
}

/* An upper-case letter with a symspec asks for the listing too. */
static void choose(struct request *request, enum listing listing, struct selection *selection, bool wanted,
                   const char *symspec) {
    request->named |= listing;
    request->listings = wanted || symspec ? request->listings | listing : request->listings & ~listing;
    if (symspec)
        array_push(wanted ? &selection->wanted : &selection->unwanted, symspec);
}

static void add_folders(struct request *request, const char *list) {
    for (size_t length; list && *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        if (length)
            array_push(&request->options.search.source_dirs,
                       interner_text(&request->folders, interner_add(&request->folders, list, length)));
    }
}

static int whole_number(const struct arguments *arguments, int key) {
    char *end;
    long number = strtol(arguments->value, &end, 10);
    if (end == arguments->value || *end || number < 0 || number > MOST_OF_ANY_NUMBER)
        usage_error(arguments, "-%c needs a whole number up to %d, not '%s'", key, MOST_OF_ANY_NUMBER,
                    arguments->value);
    return (int)number;
}

static bool take_selection(struct request *request, int key, const char *value) {
    struct gprof_options *chosen = &request->options;
    if (key == 'p' || key == 'P')
        choose(request, FLAT, &chosen->flat, key == 'p', value);
    else if (key == 'q' || key == 'B' || key == 'Q')
        choose(request, GRAPH, &chosen->graph, key != 'Q', value);
    else if (key == 'A' || key == 'J')
        choose(request, SOURCE, &chosen->source, key == 'A', value);
    else if (key == 'C' || key == 'Z')
        choose(request, COUNTS, &chosen->counts, key == 'C', value);
    else if (key > UCHAR_MAX || !strchr("fFeEnN", key))
        return false;
    if (strchr("fFeE", key))
        array_push(key == 'f' || key == 'F' ? &chosen->graph.wanted : &chosen->graph.unwanted, value);
    if (strchr("nFNE", key))
        array_push(key == 'n' || key == 'F' ? &chosen->time.wanted : &chosen->time.unwanted, value);
    return true;
}

static void take_option(struct request *request, const struct arguments *arguments, int key) {
    struct gprof_options *chosen = &request->options;
    const char *value = arguments->value;
    switch (key) {
    case 'b':
        chosen->brief = true;
        break;
    case 'z':
        chosen->unused_too = true;
        break;
    case 'l':
        chosen->by_line = true;
        break;
    case 'a':
        chosen->no_statics = true;
        break;
    case 'L':
        chosen->full_paths = true;
        break;
    case 'x':
        chosen->all_lines = true;
        break;
    case INLINE_FILES_KEY:
        chosen->inline_files = true;
        break;
    case NO_DEMANGLE_KEY:
        chosen->mangled = true;
        break;
    case 'v':
        request->wants_version = true;
        break;
    case 't':
        chosen->top_lines = whole_number(arguments, key);
        break;
    case 'w':
        chosen->width = whole_number(arguments, key);
        break;
    case 'I':
        add_folders(request, value);
        break;
    case 's':
        /* The sum keeps the line of each call. */
        request->listings |= SUM;
        chosen->by_line = true;
        break;
    case 'k':
        if (!strchr(value, '/'))
            usage_error(arguments, "-k needs FROM/TO, not '%s'", value);
        array_push(&chosen->dropped_arcs, value);
        break;
    case DEMANGLE_KEY:
        if (value && strcmp(value, "auto") != 0 && strcmp(value, "gnu-v3") != 0 && strcmp(value, "rust") != 0)
            usage_error(arguments, "--demangle=%s is not supported; the styles are auto, gnu-v3 and rust", value);
        chosen->mangled = false;
        break;
    default:
        for (const struct option_spec *spec = options; spec->key; spec++)
            if (spec->key == key)
                usage_error(arguments, "GNU gprof's -%c (--%s) is not supported", key, spec->name);
    }
}

/* With no words the executable is a.out, and with an executable alone the profile is gmon.out. */
static struct error *load(const struct arguments *arguments, struct gmon *gmon, struct profile **profile) {
    struct arguments files = {.words = arguments->words, .word_count = arguments->word_count};
    char *defaults[] = {files.word_count ? files.words[0] : "a.out", "gmon.out"};
    if (!files.word_count || (files.word_count == 1 && is_executable_file(files.words[0])))
        files = (struct arguments){.words = defaults, .word_count = LENGTH_OF(defaults)};
    TRY(load_inputs(&files, NULL, gmon, profile));
    if (*profile && gmon->file_count)
        return error_create("a gmon.out and another kind of profile cannot be summed here; 'tacho report' can");
    return NULL;
}

static struct error *write_sum(const struct gprof_table *table, const struct gmon *gmon) {
    if (!gmon->file_count)
        return error_create("-s sums gmon.out files; 'tacho merge' sums other profiles");
    struct output output;
    TRY(output_open(&output, "gmon.sum"));
    gprof_write_sum(table, gmon, output.stream);
    return output_close(&output, NULL);
}

static struct error *print_listings(struct gprof_table *table, const struct profile *profile, unsigned listings) {
    struct output output;
    TRY(output_open(&output, NULL));
    for (unsigned listing = FLAT; listing <= SOURCE; listing <<= 1) {
        if (!(listings & listing))
            continue;
        if (listings & (listing - 1))
            fputs("\f\n", output.stream);
        if (listing == SOURCE)
            gprof_print_source(table, profile, output.stream);
        else
            (listing == FLAT    ? gprof_print_flat
             : listing == GRAPH ? gprof_print_graph
                                : gprof_print_counts)(table, output.stream);
    }
    return output_close(&output, NULL);
}

static struct error *list(const struct arguments *arguments, const struct request *request) {
    CLEANUP_GMON struct gmon gmon = {0};
    CLEANUP_PROFILE struct profile *profile = NULL;
    TRY(load(arguments, &gmon, &profile));
    bool has_graph = profile || gmon.arcs.count;
    unsigned listings = request->listings ?: (has_graph ? FLAT | GRAPH : FLAT) & ~request->named;
    if (listings & GRAPH && !has_graph)
        return error_create("the gmon.out has no calls, so there is no call graph: compile with -pg as well as "
                            "linking with it, or use 'tacho record --calls'");
    CLEANUP_GPROF_TABLE struct gprof_table table;
    gprof_table_init(&table, &request->options);
    TRY(profile ? gprof_table_from_profile(&table, profile) : gprof_table_from_gmon(&table, &gmon));
    if (listings & SUM)
        TRY(write_sum(&table, &gmon));
    gprof_propagate(&table);
    profile = profile ?: profile_create();
    TRY(print_listings(&table, profile, listings));
    array_for_each (note, &table.notes)
        print_message("%s", *note);
    return NULL;
}

static int run(struct arguments *arguments) {
    CLEANUP(request_deinit)
    struct request request = {.options = {.top_lines = DEFAULT_TOP_LINES, .width = DEFAULT_WIDTH}};
    for (int key; (key = next_option(arguments));)
        if (!take_selection(&request, key, arguments->value))
            take_option(&request, arguments, key);
    add_folders(&request, getenv("GPROF_PATH"));
    if (!request.wants_version)
        return exit_status_of(list(arguments, &request));
    puts("gprof (tacho) " TACHO_VERSION);
    return exit_status_of(output_finish_stdout());
}

const struct command gprof_command = {
    .name = "gprof",
    .synopsis = "[OPTION...] [EXECUTABLE [GMON.OUT...] | PROFILE...]",
    .summary = "Print gprof's listings from a gmon.out or any other profile",
    .details =
        "The defaults are a.out, gmon.out and -p -q. A SYMSPEC is FUNCTION, FILE.EXT, FILE:FUNCTION or FILE:LINE.\n"
        "One in brackets is joined to its option: -pmain, --graph=main.",
    .options = options,
    .examples = EXAMPLES({"tacho gprof ./solver gmon.out", "both listings of a program built with -pg"},
                         {"tacho gprof -b -p run.tacho", "the flat profile of any other run"}),
    .page = "gprof.md",
    .usage_status = EXIT_USAGE,
    .run = run,
};
