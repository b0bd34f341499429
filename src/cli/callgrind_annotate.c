/* tacho callgrind_annotate */
#include <ctype.h>
#include <glob.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/search.h"
#include "compat/callgrind_annotate/listing.h"
#include "formats/read.h"
#include "present/report.h"

enum { DEFAULT_THRESHOLD = 99, DEFAULT_CONTEXT = 8 };

enum {
    OPTION_SHOW = FIRST_LONG_ONLY_KEY,
    OPTION_SORT,
    OPTION_THRESHOLD,
    OPTION_SHOW_PERCS,
    OPTION_AUTO,
    OPTION_CONTEXT,
    OPTION_INCLUSIVE,
    OPTION_TREE,
    OPTION_VERSION,
};

static const struct option_spec options[] = {
    {OPTION_SHOW, "show", "A,B", "the events that get a column (default: all)"},
    {OPTION_SORT, "sort", "A[:PERCENT],B", "the events that order the rows; a PERCENT replaces --threshold"},
    {OPTION_THRESHOLD, "threshold", "PERCENT", "how much of the first sorting event to list (default: 99)"},
    {OPTION_SHOW_PERCS, "show-percs", "yes|no", "put a share beside each cost (default: yes)"},
    {OPTION_INCLUSIVE, "inclusive", "yes|no", "a function costs its calls too (default: no)"},
    {OPTION_TREE, "tree", "KIND", "list each function's calls: none (default), caller, calling or both"},
    {OPTION_AUTO, "auto", "yes|no", "annotate the source of every listed function (default: yes)"},
    {OPTION_CONTEXT, "context", "COUNT", "how many lines to show around those with a cost (default: 8)"},
    {'I', "include", "DIR", "look for sources here too; may be repeated"},
    {OPTION_VERSION, "version", NULL, "print the version"},
    {0},
};

struct request {
    struct listing_request listing;
    struct search_options search;
    const char *shown;
    const char *sort;
    double threshold;
    bool wants_version;
    glob_t usual_files;
};

static void request_deinit(struct request *request) {
    array_deinit(&request->listing.shown);
    array_deinit(&request->listing.sort_keys);
    array_deinit(&request->listing.named_sources);
    search_options_deinit(&request->search);
    globfree(&request->usual_files);
}

static bool parse_yes(const struct arguments *arguments, const char *name) {
    if (strcmp(arguments->value, "yes") != 0 && strcmp(arguments->value, "no") != 0)
        usage_error(arguments, "%s needs yes or no, not '%s'", name, arguments->value);
    return *arguments->value == 'y';
}

static uint32_t parse_context(const struct arguments *arguments) {
    char *end;
    unsigned long count = strtoul(arguments->value, &end, 10);
    if (!isdigit((unsigned char)*arguments->value) || *end)
        usage_error(arguments, "--context needs a whole number, not '%s'", arguments->value);
    return count < UINT32_MAX ? count : UINT32_MAX;
}

static void parse_tree(const struct arguments *arguments, struct listing_request *listing) {
    bool both = strcmp(arguments->value, "both") == 0;
    listing->shows_callers = both || strcmp(arguments->value, "caller") == 0;
    listing->shows_callees = both || strcmp(arguments->value, "calling") == 0;
    if (!listing->shows_callers && !listing->shows_callees && strcmp(arguments->value, "none") != 0)
        usage_error(arguments, "--tree needs none, caller, calling or both, not '%s'", arguments->value);
}

static void parse_request(struct arguments *arguments, struct request *request) {
    struct listing_request *listing = &request->listing;
    for (int key; (key = next_option(arguments));) {
        if (key == OPTION_SHOW)
            request->shown = arguments->value;
        else if (key == OPTION_SORT)
            request->sort = arguments->value;
        else if (key == OPTION_THRESHOLD)
            request->threshold = option_percentage(arguments, "--threshold");
        else if (key == OPTION_SHOW_PERCS)
            listing->shows_shares = parse_yes(arguments, "--show-percs");
        else if (key == OPTION_AUTO)
            listing->chooses_sources = parse_yes(arguments, "--auto");
        else if (key == OPTION_INCLUSIVE)
            listing->is_inclusive = parse_yes(arguments, "--inclusive");
        else if (key == OPTION_CONTEXT)
            listing->context = parse_context(arguments);
        else if (key == OPTION_TREE)
            parse_tree(arguments, listing);
        else if (key == OPTION_VERSION)
            request->wants_version = true;
        else if (arguments->value[*arguments->value == '=']) /* callgrind_annotate spells it -I=DIR */
            array_push(&request->search.source_dirs, arguments->value + (*arguments->value == '='));
    }
    listing->path = arguments->words[0];
    for (int i = 1; i < arguments->word_count; i++)
        array_push(&listing->named_sources, arguments->words[i]);
}

/* The first by name, which need not be the newest. */
static struct error *take_usual_file(struct request *request) {
    glob_t *files = &request->usual_files;
    if (glob("callgrind.out*", 0, NULL, files) != 0 && glob("cachegrind.out*", 0, NULL, files) != 0)
        return error_create("no callgrind.out* or cachegrind.out* file in this folder: name a profile");
    request->listing.path = files->gl_pathv[0];
    terminal_line(&(struct terminal){.stream = stdout}, STYLE_PLAIN, "", "Reading data from '%s'...",
                  files->gl_pathv[0]);
    if (files->gl_pathc > 1)
        print_message("warning: %s is the first by name of %zu profiles here", files->gl_pathv[0], files->gl_pathc);
    return NULL;
}

static struct error *choose_shown(struct request *request, struct profile *profile) {
    CLEANUP_FREE char *names = request->shown ? must_strdup(request->shown) : NULL;
    for (event_id event = 0; !names && event < profile->events.count; event++)
        array_push(&request->listing.shown, event);
    for (char *rest = names; rest;) {
        event_id event = 0;
        TRY(choose_event(profile, strsep(&rest, ","), &event));
        array_push(&request->listing.shown, event);
    }
    return NULL;
}

/* Cuts ":PERCENT" off the name. perf's events have colons too, but no digit after them. */
static bool cut_threshold(const struct arguments *arguments, char *name, double *threshold) {
    char *colon = strrchr(name, ':');
    if (!colon || !(isdigit((unsigned char)colon[1]) || colon[1] == '.'))
        return false;
    *colon = '\0';
    *threshold = option_percentage(&(struct arguments){.command = arguments->command, .value = colon + 1}, "--sort");
    return true;
}

static struct error *choose_order(const struct arguments *arguments, struct request *request, struct profile *profile) {
    struct listing_request *listing = &request->listing;
    CLEANUP_FREE char *names = request->sort ? must_strdup(request->sort) : NULL;
    for (event_id event = 0; !names && event < profile->events.count; event++)
        array_push(&listing->sort_keys, (struct listing_sort_key){.event = event});
    bool has_own_thresholds = false;
    for (char *rest = names; rest;) {
        struct listing_sort_key key = {0};
        char *name = strsep(&rest, ",");
        has_own_thresholds |= cut_threshold(arguments, name, &key.threshold);
        TRY(choose_event(profile, name, &key.event));
        array_push(&listing->sort_keys, key);
    }
    if (!has_own_thresholds && listing->sort_keys.count)
        listing->sort_keys.items[0].threshold = request->threshold;
    listing->lists_all = !has_own_thresholds && request->threshold == 100;
    return NULL;
}

static struct error *find_named_sources(const struct listing_request *listing) {
    array_for_each (name, &listing->named_sources)
        if (!sources_get(listing->sources, *name, 0)->path)
            return error_create("cannot read the source file %s, here or in any --include folder", *name);
    return NULL;
}

static struct error *print_listing(const struct listing_request *listing, const struct profile *profile,
                                   const struct statement *statement) {
    CLEANUP_REPORT struct report report = {0};
    if (!statement->is_made)
        report_init(&report, profile, listing->sort_keys.count ? listing->sort_keys.items[0].event : 0);
    CLEANUP(text_list_deinit) text_list warnings = {0};
    CLEANUP_BOOK struct book book;
    book_init(&book, profile, statement, &report.flat, listing->is_inclusive);
    struct output output;
    TRY(output_open(&output, NULL));
    print_callgrind_listing(listing, &book, output.stream, &warnings);
    struct error *failure = output_close(&output, NULL);
    array_for_each (warning, &report.warnings)
        print_message("warning: %s", *warning);
    for (size_t i = 0; statement->is_made && i < profile->warnings.count; i++)
        print_message("warning: %s", profile_text(profile, profile->warnings.items[i].text));
    array_for_each (doubt, &book.doubts)
        print_message("warning: as in callgrind_annotate, %s; 'tacho report' has the true figures", *doubt);
    array_for_each (warning, &warnings)
        print_message("warning: %s", *warning);
    return failure;
}

static struct error *annotate(const struct arguments *arguments, struct request *request) {
    if (!request->listing.path)
        TRY(take_usual_file(request));
    CLEANUP_PROFILE struct profile *profile = NULL;
    CLEANUP_STATEMENT struct statement statement = {0};
    TRY(read_profile_as_stated(request->listing.path, &profile, &statement));
    size_t recorded = profile->events.count;
    TRY(choose_shown(request, profile));
    TRY(choose_order(arguments, request, profile));
    /* The file states no total for a derived event. */
    for (event_id event = recorded; event < profile->events.count; event++)
        statement.total[event] = profile_whole(profile, event);
    char *paths[] = {(char *)request->listing.path, NULL};
    request->search.profile_time = time_of_oldest_file(&(struct arguments){.words = paths});
    CLEANUP_SOURCES struct sources sources;
    sources_init(&sources, profile, &request->search);
    struct listing_request listing = request->listing;
    listing.sources = &sources;
    TRY(find_named_sources(&listing));
    return print_listing(&listing, profile, &statement);
}

static int run_callgrind_annotate(struct arguments *arguments) {
    CLEANUP(request_deinit)
    struct request request = {
        .listing = {.shows_shares = true, .chooses_sources = true, .context = DEFAULT_CONTEXT},
        .threshold = DEFAULT_THRESHOLD,
    };
    parse_request(arguments, &request);
    if (!request.wants_version)
        return exit_status_of(annotate(arguments, &request));
    puts("callgrind_annotate (tacho " TACHO_VERSION ")");
    return exit_status_of(output_finish_stdout());
}

static const char *tree_kind(size_t index) {
    return (const char *[]){"none", "caller", "calling", "both", NULL}[index];
}

const struct command callgrind_annotate_command = {
    .name = "callgrind_annotate",
    .synopsis = "[OPTION...] [FILE [SOURCE...]]",
    .summary = "List a profile's functions and source as callgrind_annotate does",
    .details = "FILE is a profile in any format; with none, the first callgrind.out* in this folder is read.\n"
               "Each SOURCE is annotated, whatever --auto says.",
    .options = options,
    .values = OPTION_VALUES({OPTION_TREE, tree_kind}),
    .examples = EXAMPLES(
        {"tacho callgrind_annotate --inclusive=yes --tree=both run.tacho", "functions with their callers and callees"}),
    .page = "callgrind-annotate.md",
    .usage_status = EXIT_USAGE,
    .run = run_callgrind_annotate,
};
