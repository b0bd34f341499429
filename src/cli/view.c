/* tacho view */
#include <string.h>

#include "analyse/inlines.h"
#include "base/memory.h"
#include "cli/browser.h"
#include "cli/filters.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/search.h"
#include "page/code_pieces.h"
#include "page/facts.h"

enum { OPTION_BASE = FIRST_LONG_ONLY_KEY, OPTION_NO_SOURCE };

static const struct option_spec options[] = {
    {'o', "output", "PAGE.html", "replace this file, and open no browser"},
    {OPTION_BASE, "base", "OLD", "compare with this older profile"},
    {OPTION_NO_SOURCE, "no-source", NULL, "put no source text or machine code in the page"},
    SEARCH_OPTIONS,
    FILTER_OPTIONS,
    {0},
};

struct request {
    const char *output;
    const char *base;
    bool no_source;
    struct search_options search;
    struct filter_request filters;
};

static void request_deinit(struct request *request) {
    search_options_deinit(&request->search);
    filter_request_deinit(&request->filters);
}

static void parse_request(struct arguments *arguments, struct request *request) {
    for (int key; (key = next_option(arguments));) {
        if (key == 'o')
            request->output = arguments->value;
        else if (key == OPTION_BASE)
            request->base = arguments->value;
        else if (key == OPTION_NO_SOURCE)
            request->no_source = true;
        else if (!search_take_option(&request->search, arguments, key))
            filter_take_option(&request->filters, arguments, key);
    }
    request->search.profile_time = time_of_oldest_file(arguments);
}

/* The caller frees it. */
static char *title_of(const struct arguments *arguments, const struct profile *profile) {
    string_id command = profile->runs.items[profile->runs.count > 1].command;
    const char *first = arguments->word_count ? basename(arguments->words[0]) : "profile";
    if (command && !arguments->word_count)
        first = profile_text(profile, command);
    return arguments->word_count > 1 ? must_asprintf("%s and %d more", first, arguments->word_count - 1)
                                     : must_strdup(first);
}

static bool has_inlines(const struct profile *profile) {
    return profile && profile->inline_frames.count > 1;
}

static struct error *add_inlines(struct page *page, const struct titled_profile sides[SIDES]) {
    static const char *const names[] = {[OLD] = "base-inlines", [NEW] = "main-inlines"};
    for (enum side side = OLD; side < SIDES; side++) {
        if (has_inlines(sides[side].profile)) {
            profile_expand_inlines(sides[side].profile);
            page_add_profile(page, names[side], sides[side].profile);
        }
    }
    return page_add_facts(page, "facts-inlines", sides);
}

/* A profile can name any path, so the user is told of every file that the page quotes. */
static void add_code(struct page *page, const struct profile *profile, const struct search_options *search) {
    CLEANUP(code_receipt_deinit) struct code_receipt receipt = {0};
    page_add_code(page, profile, search, &receipt);
    array_for_each (path, &receipt.sources)
        print_message("the page has source from %s", *path);
    array_for_each (path, &receipt.binaries)
        print_message("the page has machine code from %s", *path);
    if (receipt.sources.count || receipt.binaries.count)
        print_message("--no-source leaves these out");
    if (receipt.missing_sources)
        print_message("source files not found: %zu; try --source-dir DIR or --source-map OLD=NEW",
                      receipt.missing_sources);
    if (receipt.sources_left_out)
        print_message("source files left out, past the limit of %d lines: the %zu cheapest", CODE_MOST_SOURCE_LINES,
                      receipt.sources_left_out);
    if (receipt.functions_left_out)
        print_message("functions without machine code, past the limit of %d instructions: the %zu cheapest",
                      CODE_MOST_INSTRUCTIONS, receipt.functions_left_out);
}

static struct error *write_page(FILE *stream, const struct titled_profile sides[SIDES], const struct request *request) {
    struct page page;
    page_open(&page, stream, sides[NEW].title);
    TRY(page_add_facts(&page, "facts", sides));
    page_add_profile(&page, "main", sides[NEW].profile);
    if (sides[OLD].profile)
        page_add_profile(&page, "base", sides[OLD].profile);
    if (!request->no_source)
        add_code(&page, sides[NEW].profile, &request->search);
    if (has_inlines(sides[NEW].profile))
        TRY(add_inlines(&page, sides));
    page_finish(&page);
    return NULL;
}

static struct error *save_page(const char *path, const struct titled_profile sides[SIDES],
                               const struct request *request) {
    struct output output;
    TRY(output_open(&output, path));
    if (isatty(fileno(output.stream)))
        return output_close(&output, error_create("a page is not for a terminal: name a file with -o"));
    return output_close(&output, write_page(output.stream, sides, request));
}

static struct error *show_page(const struct titled_profile sides[SIDES], const struct request *request) {
    CLEANUP_FREE char *path = NULL;
    TRY(browser_create_file(&path));
    struct error *failure = save_page(path, sides, request);
    if (failure) {
        unlink(path);
        return failure;
    }
    return browser_show(path);
}

static struct error *view(const struct arguments *arguments, const struct request *request) {
    TRY(page_check_viewer());
    CLEANUP_PROFILE struct profile *profile = NULL;
    CLEANUP_PROFILE struct profile *base = NULL;
    TRY(load_profiles(arguments, request->output, &profile));
    TRY(filter_profile(&request->filters.filter, profile));
    if (!profile->events.count)
        return error_create("the profile holds no costs");
    if (request->base) {
        TRY(load_profile(request->base, request->output, &base));
        TRY(error_wrap(filter_profile(&request->filters.filter, base), "%s", request->base));
    }
    CLEANUP_FREE char *title = title_of(arguments, profile);
    bool is_filtered = !filter_is_empty(&request->filters.filter);
    const struct titled_profile sides[SIDES] = {
        [OLD] = {request->base ? basename(request->base) : NULL, base, is_filtered},
        [NEW] = {title, profile, is_filtered}};
    return request->output ? save_page(request->output, sides, request) : show_page(sides, request);
}

static int run_view(struct arguments *arguments) {
    CLEANUP(request_deinit) struct request request = {0};
    parse_request(arguments, &request);
    return exit_status_of(view(arguments, &request));
}

const struct command view_command = {
    .name = "view",
    .synopsis = "[OPTION...] [FILE...]",
    .summary = "Explore a profile in a browser, as one self-contained page",
    .details = "Without -o the page is a temporary file. Its path is printed, and it is opened if there is a display.\n"
               "Several files are summed. With none, the newest *.tacho in this folder is read.",
    .options = options,
    .examples = EXAMPLES({"tacho view", "open the newest profile"},
                         {"tacho view --base old.tacho -o page.html new.tacho", "a comparison, to keep or send"}),
    .page = "viewer.md",
    .usage_status = EXIT_USAGE,
    .run = run_view,
};
