/* tacho diff */
#include <math.h>
#include <string.h>

#include "analyse/inlines.h"
#include "base/memory.h"
#include "cli/filters.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "present/diff_view.h"
#include "present/views.h"

enum {
    OPTION_JSON = FIRST_LONG_ONLY_KEY,
    OPTION_CSV,
    OPTION_MARKDOWN,
    OPTION_FAIL_ABOVE,
    OPTION_INCLUSIVE,
    OPTION_INLINES,
    OPTION_OLD_EVENT,
    OPTION_FULL_NAMES,
};

enum { USUAL_ROWS = 30 };

static const struct option_spec options[] = {
    {'e', "event", "EVENT", "the event to compare (default: the first that both have)"},
    {OPTION_OLD_EVENT, "old-event", "EVENT", "what OLD calls that event, if it differs"},
    {OPTION_INCLUSIVE, "inclusive", NULL, "rank by inclusive cost, not self cost"},
    {OPTION_INLINES, "inlines", NULL, "compare inlined code as functions of its own"},
    {OPTION_FAIL_ABOVE, "fail-above", "PERCENT", "exit with 1 if the total grew by more than this"},
    FILTER_OPTIONS,
    {'n', "limit", "COUNT", "the most functions to show as text or Markdown; 0 for all"},
    {OPTION_FULL_NAMES, "full-names", NULL, "never shorten a name to fit the terminal"},
    {OPTION_MARKDOWN, "markdown", NULL, "print a Markdown table, as for a pull request"},
    {OPTION_JSON, "json", NULL, "print every function as JSON"},
    {OPTION_CSV, "csv", NULL, "print every function as CSV"},
    {0},
};

struct request {
    const char *events[SIDES];
    struct filter_request filters;
    enum flat_order order;
    int layout;   /* its option's key, or 0 for text */
    size_t limit; /* 0 if not given */
    bool inlines, full_names;
    long double most_growth; /* NAN if not given */
};

static long double parse_growth(const struct arguments *arguments) {
    char *end;
    long double percent = strtold(arguments->value, &end);
    if (end == arguments->value || end[*end == '%'] || !(percent >= 0) || isinf(percent))
        usage_error(arguments, "--fail-above needs a percentage of 0 or more, not '%s'", arguments->value);
    return percent;
}

static void parse_request(struct arguments *arguments, struct request *request) {
    for (int key; (key = next_option(arguments));) {
        if (filter_take_option(&request->filters, arguments, key))
            continue;
        if (key == 'e' || key == OPTION_OLD_EVENT)
            request->events[key == 'e' ? NEW : OLD] = arguments->value;
        else if (key == OPTION_INCLUSIVE)
            request->order = BY_INCLUSIVE;
        else if (key == OPTION_INLINES)
            request->inlines = true;
        else if (key == OPTION_FAIL_ABOVE)
            request->most_growth = parse_growth(arguments);
        else if (key == 'n')
            request->limit = option_limit(arguments);
        else if (key == OPTION_FULL_NAMES)
            request->full_names = true;
        else if (request->layout && request->layout != key)
            usage_error(arguments, "choose one of --markdown, --json and --csv");
        else
            request->layout = key;
    }
    if ((request->layout == OPTION_JSON || request->layout == OPTION_CSV) && request->limit &&
        request->limit != SIZE_MAX)
        usage_error(arguments, "--limit is for text and Markdown: JSON and CSV always have every row");
    if (arguments->word_count != SIDES)
        usage_error(arguments, "name two profiles, the old and the new");
}

static const char *event_text(const struct profile *profile, event_id event) {
    return profile_text(profile, profile->events.items[event].name);
}

static void compare_caches(struct diff *diff) {
    CLEANUP_FREE char *old = describe_caches(diff->profiles[OLD]);
    CLEANUP_FREE char *new = describe_caches(diff->profiles[NEW]);
    if (old && new &&strcmp(old, new) != 0)
        array_push(&diff->warnings,
                   must_asprintf("the simulated caches differ, and so will misses: (%s) and (%s)", old, new));
}

static struct error *choose_events(struct comparison *comparison, const struct request *request) {
    struct diff *diff = &comparison->diff;
    struct profile *old = diff->profiles[OLD], *new = diff->profiles[NEW];
    if (!old->events.count || !new->events.count)
        return error_create("%s: the profile holds no costs", comparison->paths[old->events.count ? NEW : OLD]);
    const char *name = request->events[NEW];
    if (!name && request->events[OLD])
        name = event_text(new, 0);
    for (event_id id = 0; id < new->events.count && !name; id++)
        if (profile_find_event(old, event_text(new, id), &diff->events[OLD]))
            name = event_text(new, id);
    if (!name)
        return error_create("the profiles share no event: %s has %s, and %s has %s; --old-event pairs two by hand",
                            comparison->paths[OLD], event_text(old, 0), comparison->paths[NEW], event_text(new, 0));
    TRY(error_wrap(choose_event(old, request->events[OLD] ?: name, &diff->events[OLD]), "%s", comparison->paths[OLD]));
    TRY(error_wrap(choose_event(new, name, &diff->events[NEW]), "%s", comparison->paths[NEW]));

    const char *old_unit = profile_text(old, old->events.items[diff->events[OLD]].unit);
    const char *new_unit = profile_text(new, new->events.items[diff->events[NEW]].unit);
    if (strcmp(old_unit, new_unit) == 0)
        return NULL;
    if (!request->events[OLD])
        return error_create("event %s has the units '%s' and '%s'; --old-event compares the bare numbers", name,
                            old_unit, new_unit);
    array_push(&diff->warnings, must_asprintf("the units differ: '%s' and '%s'", old_unit, new_unit));
    return NULL;
}

static struct error *print_comparison(struct comparison *comparison, const struct request *request) {
    struct output output;
    TRY(output_open(&output, NULL));
    struct terminal terminal = terminal_of(output.stream);
    terminal.whole_names = request->full_names;
    comparison->limit = request->limit ?: terminal.width || request->layout ? USUAL_ROWS : SIZE_MAX;
    if (request->layout == OPTION_MARKDOWN)
        print_diff_markdown(comparison, output.stream);
    else if (request->layout)
        print_diff_data(comparison, request->layout == OPTION_CSV, output.stream);
    else
        print_diff_text(comparison, &terminal);
    if (request->layout == OPTION_CSV)
        array_for_each (warning, &comparison->reports[NEW].warnings)
            print_message("warning: %s", *warning);
    return output_close(&output, NULL);
}

static struct error *check_growth(const struct diff *diff, long double most) {
    if (isnan(most) || !diff_exceeds(diff, most))
        return NULL;
    int64_t old = diff->totals[OLD], new = diff->totals[NEW];
    CLEANUP_FREE char *growth = old ? format_growth(old, new) : must_strdup("from nothing");
    return error_create("%s grew %s, which is above %Lg%%%s", event_text(diff->profiles[NEW], diff->events[NEW]),
                        growth, most, diff_total_is_noise(diff) ? " but within noise; tacho count has none" : "");
}

static struct error *load_side(const char *path, const struct request *request, struct profile **profile) {
    TRY(load_profile(path, NULL, profile));
    TRY(error_wrap(filter_profile(&request->filters.filter, *profile), "%s", path));
    if (request->inlines)
        profile_expand_inlines(*profile);
    return NULL;
}

static struct error *compare_files(char *const *paths, const struct request *request) {
    CLEANUP_PROFILE struct profile *old = NULL;
    CLEANUP_PROFILE struct profile *new = NULL;
    TRY(load_side(paths[OLD], request, &old));
    TRY(load_side(paths[NEW], request, &new));
    CLEANUP_COMPARISON struct comparison comparison = {.paths = {paths[OLD], paths[NEW]},
                                                       .diff = {.profiles = {old, new}, .order = request->order}};
    comparison.diff.by_function = filter_is_by_function(&request->filters.filter);
    TRY(choose_events(&comparison, request));
    compare_caches(&comparison.diff);
    TRY(comparison_init(&comparison));
    TRY(print_comparison(&comparison, request));
    return check_growth(&comparison.diff, request->most_growth);
}

static int run_diff(struct arguments *arguments) {
    struct request request = {.order = BY_SELF, .most_growth = NAN};
    parse_request(arguments, &request);
    int status = exit_status_of(compare_files(arguments->words, &request));
    filter_request_deinit(&request.filters);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .synopsis = "[OPTION...] OLD NEW",
    .summary = "Show what changed between two profiles",
    .details = "Functions match by name, so the two may be of different builds, and in any format.",
    .options = options,
    .examples = EXAMPLES({"tacho diff old.tacho new.tacho", "the functions that changed most"},
                         {"tacho diff --fail-above 2 old.tacho new.tacho", "fail if the total grew by over 2%"}),
    .page = "comparing.md",
    .usage_status = EXIT_USAGE,
    .run = run_diff,
};
