/* tacho annotate */
#include <ctype.h>
#include <string.h>

#include "analyse/patterns.h"
#include "base/memory.h"
#include "cli/filters.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/pager.h"
#include "cli/search.h"
#include "present/annotate_text.h"

enum { SOURCE_CONTEXT = 3, CODE_CONTEXT = 8, DEFAULT_THRESHOLD = 1, NOT_GIVEN = -1 };

enum {
    OPTION_FUNCTION = FIRST_LONG_ONLY_KEY,
    OPTION_ASM,
    OPTION_SYNTAX,
    OPTION_THRESHOLD,
    OPTION_FULL_NAMES,
    OPTION_NO_PAGER,
};

static const struct option_spec options[] = {
    {OPTION_FUNCTION, "function", "NAME", "only this function, inlined or not; takes wildcards, and may be repeated"},
    {'e', "event", "EVENT", "the event to show (default: the first)"},
    {OPTION_ASM, "asm", NULL, "show machine code, under its source lines"},
    {OPTION_SYNTAX, "syntax", "att|intel", "the syntax of machine code (default: att)"},
    {'C', "context", "COUNT|all", "how many lines or instructions to show around those with a cost"},
    {OPTION_THRESHOLD, "threshold", "PERCENT", "the least cost of a file, or with --asm of a function (default: 1)"},
    SEARCH_OPTIONS,
    {OPTION_FULL_NAMES, "full-names", NULL, "never shorten a name to fit the terminal"},
    {OPTION_NO_PAGER, "no-pager", NULL, "print straight to the terminal"},
    FILTER_OPTIONS,
    {0},
};

struct request {
    const char *event;
    ARRAY(const char *) functions;
    struct search_options search;
    struct filter_request filters;
    int64_t context;
    double threshold;
    const char *syntax;
    bool machine_code;
    bool full_names;
    bool no_pager;
};

static void request_deinit(struct request *request) {
    array_deinit(&request->functions);
    search_options_deinit(&request->search);
    filter_request_deinit(&request->filters);
}

static uint32_t parse_context(const struct arguments *arguments) {
    if (strcmp(arguments->value, "all") == 0)
        return WHOLE_CONTEXT;
    char *end;
    unsigned long count = strtoul(arguments->value, &end, 10);
    if (!isdigit((unsigned char)*arguments->value) || *end)
        usage_error(arguments, "--context needs a whole number or 'all', not '%s'", arguments->value);
    return count < WHOLE_CONTEXT ? count : WHOLE_CONTEXT;
}

static void parse_request(struct arguments *arguments, struct request *request) {
    for (int key; (key = next_option(arguments));) {
        if (key == OPTION_FUNCTION)
            array_push(&request->functions, arguments->value);
        else if (key == 'e')
            request->event = arguments->value;
        else if (key == OPTION_ASM)
            request->machine_code = true;
        else if (key == OPTION_SYNTAX)
            request->syntax = arguments->value;
        else if (key == 'C')
            request->context = parse_context(arguments);
        else if (key == OPTION_THRESHOLD)
            request->threshold = option_percentage(arguments, "--threshold");
        else if (key == OPTION_FULL_NAMES)
            request->full_names = true;
        else if (key == OPTION_NO_PAGER)
            request->no_pager = true;
        else if (!search_take_option(&request->search, arguments, key))
            filter_take_option(&request->filters, arguments, key);
    }
    if (request->syntax && strcmp(request->syntax, "att") != 0 && strcmp(request->syntax, "intel") != 0)
        usage_error(arguments, "--syntax needs att or intel, not '%s'", request->syntax);
    if (request->syntax && !request->machine_code)
        usage_error(arguments, "--syntax is for --asm");
    bool has_chosen = request->functions.count;
    if (request->context == NOT_GIVEN)
        request->context = !request->machine_code ? SOURCE_CONTEXT : has_chosen ? WHOLE_CONTEXT : CODE_CONTEXT;
    if (request->threshold == NOT_GIVEN)
        request->threshold = has_chosen ? 0 : DEFAULT_THRESHOLD;
}

static struct error *choose_functions(const struct request *request, struct ledger *ledger) {
    CLEANUP_FREE bool *chosen = must_calloc(ledger->profile->functions.count, sizeof *chosen);
    array_for_each (pattern, &request->functions)
        TRY(match_functions(ledger->profile, *pattern, chosen));
    if (request->functions.count)
        ledger_choose(ledger, chosen);
    return NULL;
}

static struct error *print_text(const struct request *request, const struct ledger *ledger, int64_t unfiltered_whole) {
    CLEANUP_REPORT struct report report;
    report_init_for_lines(&report, ledger->profile, ledger->event);
    report.filters = request->filters.words;
    report.unfiltered_whole = unfiltered_whole;
    CLEANUP_SOURCES struct sources sources;
    sources_init(&sources, ledger->profile, &request->search);
    CLEANUP_BINARIES struct binaries binaries;
    binaries_init(&binaries, ledger->profile, &request->search);
    CLEANUP_ARRAY jump_rows jumps;
    jump_rows_init(&jumps, ledger, !request->machine_code);
    struct pager pager;
    TRY(pager_open(&pager, !request->no_pager));
    pager.terminal.whole_names = request->full_names;
    struct annotate_text text = {
        .report = &report,
        .ledger = ledger,
        .jumps = &jumps,
        .sources = &sources,
        .binaries = &binaries,
        .terminal = &pager.terminal,
        .context = request->context,
        .threshold = request->threshold,
        .syntax = request->syntax && strcmp(request->syntax, "intel") == 0 ? SYNTAX_INTEL : SYNTAX_ATT,
        .has_chosen = request->functions.count,
        .is_filtered = !filter_is_empty(&request->filters.filter),
    };
    CLEANUP_ERROR struct error *failure = NULL;
    if (request->machine_code)
        failure = print_annotated_code(&text);
    else
        print_annotated_source(&text);
    return pager_close(&pager) ?: TAKE(failure);
}

static struct error *annotate(const struct arguments *arguments, const struct request *request) {
    CLEANUP_PROFILE struct profile *profile = NULL;
    TRY(load_profiles(arguments, NULL, &profile));
    event_id event = 0;
    if (request->event)
        TRY(choose_event(profile, request->event, &event));
    int64_t unfiltered_whole = request->filters.words ? profile_whole(profile, event) : 0;
    TRY(filter_profile(&request->filters.filter, profile));
    CLEANUP_LEDGER struct ledger ledger;
    ledger_init(&ledger, profile, event);
    TRY(choose_functions(request, &ledger));
    return print_text(request, &ledger, unfiltered_whole);
}

static int run_annotate(struct arguments *arguments) {
    CLEANUP(request_deinit) struct request request = {.context = NOT_GIVEN, .threshold = NOT_GIVEN};
    parse_request(arguments, &request);
    request.search.profile_time = time_of_oldest_file(arguments);
    return exit_status_of(annotate(arguments, &request));
}

const struct command annotate_command = {
    .name = "annotate",
    .synopsis = "[OPTION...] [FILE...]",
    .summary = "Show the cost of each line of source, or of each instruction",
    .details = "Figures in brackets belong to a call from the row above: its inclusive cost, and its count.\n"
               "Several files are summed. With none, the newest *.tacho in this folder is read.",
    .options = options,
    .examples =
        EXAMPLES({"tacho annotate", "the costly lines of the newest profile"},
                 {"tacho annotate --asm --function sparse::matrix_mult run.tacho", "the machine code of one function"}),
    .page = "annotate.md",
    .usage_status = EXIT_USAGE,
    .run = run_annotate,
};
