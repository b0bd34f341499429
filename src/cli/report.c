/* tacho report */
#include "present/report.h"

#include <string.h>

#include "analyse/derived.h"
#include "analyse/inlines.h"
#include "base/memory.h"
#include "cli/filters.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/pager.h"

enum {
    OPTION_VIEW = FIRST_LONG_ONLY_KEY,
    OPTION_JSON,
    OPTION_CSV,
    OPTION_FUNCTION,
    OPTION_INLINES,
    OPTION_SORT,
    OPTION_BOTTOM_UP,
    OPTION_THRESHOLD,
    OPTION_FULL_NAMES,
    OPTION_NO_PAGER,
};

static const struct option_spec options[] = {
    {OPTION_VIEW, "view", "NAME",
     "flat (the default), graph, tree, lines, threads, ranks, openmp, fpe, objects or usage"},
    {'e', "event", "EVENT,...", "the events to show; the first orders the rows"},
    {OPTION_FUNCTION, "function", "NAME", "only this function's rows; takes wildcards, and may be repeated"},
    FILTER_OPTIONS,
    {OPTION_INLINES, "inlines", NULL, "show inlined code as functions of its own"},
    {OPTION_SORT, "sort", "KEY", "self, inclusive, calls or name"},
    {OPTION_BOTTOM_UP, "bottom-up", NULL, "start the tree at the costly functions, and go on to their callers"},
    {OPTION_THRESHOLD, "threshold", "PERCENT", "the least cost that text shows (default: 0.5 in a tree, else 0)"},
    {'n', "limit", "COUNT", "the most functions or rows to show as text; 0 for all"},
    {OPTION_FULL_NAMES, "full-names", NULL, "never shorten a name to fit the terminal"},
    {OPTION_NO_PAGER, "no-pager", NULL, "never page long text"},
    {OPTION_JSON, "json", NULL, "print every row as JSON"},
    {OPTION_CSV, "csv", NULL, "print every row as CSV"},
    {0},
};

static const char *const sort_names[] = {
    [SORT_SELF] = "self", [SORT_INCLUSIVE] = "inclusive", [SORT_CALLS] = "calls", [SORT_NAME] = "name"};

struct request {
    const struct view *view;
    const char *events;
    ARRAY(const char *) functions;
    ARRAY(const char *) objects;
    struct filter_request filters;
    enum report_sort sort;
    size_t limit;     /* 0 if not given */
    double threshold; /* negative if not given */
    bool inlines;
    bool bottom_up;
    bool full_names;
    bool no_pager;
    bool json;
    bool csv;
};

static void request_deinit(struct request *request) {
    array_deinit(&request->functions);
    array_deinit(&request->objects);
    filter_request_deinit(&request->filters);
}

static enum report_sort parse_sort(const struct arguments *arguments) {
    for (enum report_sort sort = SORT_SELF; sort < LENGTH_OF(sort_names); sort++)
        if (strcmp(sort_names[sort], arguments->value) == 0)
            return sort;
    usage_error(arguments, "--sort needs self, inclusive, calls or name, not '%s'", arguments->value);
}

static const struct view *parse_view(const struct arguments *arguments) {
    for (const struct view *view = views; view->name; view++)
        if (strcmp(view->name, arguments->value) == 0)
            return view;
    usage_error(arguments, "unknown view '%s'", arguments->value);
}

static void check_request(const struct arguments *arguments, const struct request *request) {
    const char *format = request->json ? "JSON" : request->csv ? "CSV" : NULL;
    if (request->json && request->csv)
        usage_error(arguments, "choose one of --json and --csv");
    if (format && request->limit && request->limit != SIZE_MAX)
        usage_error(arguments, "--limit is for text: %s always has every row", format);
    if (format && request->threshold > 0)
        usage_error(arguments, "--threshold is for text: %s always has every row", format);
    if (request->bottom_up && strcmp(request->view->name, "tree") != 0)
        usage_error(arguments, "--bottom-up is for --view tree");
    if (request->sort && !(request->view->sorts & 1U << request->sort))
        usage_error(arguments, "--view %s has no --sort %s", request->view->name, sort_names[request->sort]);
}

static void parse_request(struct arguments *arguments, struct request *request) {
    for (int key; (key = next_option(arguments));) {
        if (key == OPTION_VIEW)
            request->view = parse_view(arguments);
        else if (key == 'e')
            request->events = arguments->value;
        else if (key == OPTION_FUNCTION)
            array_push(&request->functions, arguments->value);
        else if (key == FIRST_FILTER_KEY + FILTER_OBJECT) /* the same figures, but callers elsewhere keep their names */
            array_push(&request->objects, arguments->value);
        else if (key == OPTION_SORT)
            request->sort = parse_sort(arguments);
        else if (key == OPTION_THRESHOLD)
            request->threshold = option_percentage(arguments, "--threshold");
        else if (key == 'n')
            request->limit = option_limit(arguments);
        else
            filter_take_option(&request->filters, arguments, key);
        request->inlines |= key == OPTION_INLINES;
        request->bottom_up |= key == OPTION_BOTTOM_UP;
        request->full_names |= key == OPTION_FULL_NAMES;
        request->no_pager |= key == OPTION_NO_PAGER;
        request->json |= key == OPTION_JSON;
        request->csv |= key == OPTION_CSV;
    }
    check_request(arguments, request);
}

struct event_choice {
    event_id ids[PROFILE_MAX_EVENTS];
    size_t count;
};

static void add_event(struct event_choice *choice, event_id event) {
    for (size_t i = 0; i < choice->count; i++)
        if (choice->ids[i] == event)
            return;
    choice->ids[choice->count++] = event;
}

static struct error *choose_events(struct profile *profile, const struct request *request,
                                   struct event_choice *choice) {
    event_id event = 0;
    if (!request->events) {
        /* A recording leads, even when it was merged into a count. */
        add_event(choice, sampling_of(profile, event).cpu);
        for (; request->csv && event < profile->events.count; event++)
            add_event(choice, event);
    } else if (profile_find_event(profile, request->events, &event)) { /* perf's names may hold commas */
        add_event(choice, event);
    } else {
        CLEANUP_FREE char *list = must_strdup(request->events);
        for (char *rest = list; rest; add_event(choice, event))
            TRY(choose_event(profile, strsep(&rest, ","), &event));
    }
    return NULL;
}

/* As data, an imported profile has the events of its file, and those that were asked for. */
static bool shows_derived_events(const struct profile *profile, const struct request *request) {
    bool was_counted = false;
    array_for_each (run, &profile->runs)
        was_counted |= strcmp(profile_text(profile, run->collector), "count") == 0;
    return was_counted || !(request->json || request->csv);
}

static struct error *print_view(struct report *report, const struct request *request) {
    struct pager pager;
    TRY(pager_open(&pager, !request->no_pager && !request->json && !request->csv));
    struct terminal *terminal = &pager.terminal;
    if (request->json) {
        request->view->print_json(report, terminal->stream);
    } else if (request->csv) {
        report_print_csv(report, request->view, terminal->stream);
        array_for_each (warning, &report->warnings)
            print_message("warning: %s", *warning);
    } else {
        terminal->whole_names = request->full_names;
        bool limited = terminal->width && request->threshold < 0;
        report->limit = request->limit ?: limited ? request->view->terminal_limit : SIZE_MAX;
        request->view->print_text(report, terminal);
    }
    return pager_close(&pager);
}

static struct error *print_report(const struct arguments *arguments, const struct request *request) {
    CLEANUP_PROFILE struct profile *profile = NULL;
    TRY(load_profiles(arguments, NULL, &profile));
    if (shows_derived_events(profile, request))
        derive_all_events(profile);
    struct event_choice events = {0};
    TRY(choose_events(profile, request, &events));
    int64_t unfiltered_whole = request->filters.words ? profile_whole(profile, events.ids[0]) : 0;
    TRY(filter_profile(&request->filters.filter, profile));
    if (request->inlines)
        profile_expand_inlines(profile);

    CLEANUP_REPORT struct report report;
    report_init(&report, profile, events.ids[0]);
    for (size_t i = 1; i < events.count; i++)
        array_push(&report.beside, events.ids[i]);
    if (!request->events && !request->csv && request->view == &views[0])
        report_add_miss_shares(&report);
    array_for_each (pattern, &request->functions)
        TRY(report_choose(&report, *pattern));
    if (request->objects.count)
        TRY(report_choose_objects(&report, request->objects.items, request->objects.count));
    report.filters = request->filters.words;
    report.by_function = filter_is_by_function(&request->filters.filter);
    report.unfiltered_whole = unfiltered_whole;
    report.direction = request->bottom_up ? BOTTOM_UP : TOP_DOWN;
    report.sort = request->sort;
    report.threshold = request->threshold;
    return print_view(&report, request);
}

static int run_report(struct arguments *arguments) {
    CLEANUP(request_deinit) struct request request = {.view = &views[0], .threshold = -1};
    parse_request(arguments, &request);
    return exit_status_of(print_report(arguments, &request));
}

static const char *view_name(size_t index) {
    return views[index].name;
}

static const char *sort_name(size_t index) {
    return SORT_SELF + index < LENGTH_OF(sort_names) ? sort_names[SORT_SELF + index] : NULL;
}

const struct command report_command = {
    .name = "report",
    .synopsis = "[OPTION...] [FILE...]",
    .summary = "Show where a profile's cost lies",
    .details = "Several files are summed. With none, the newest *.tacho in this folder is read.",
    .options = options,
    .values = OPTION_VALUES({OPTION_VIEW, view_name}, {OPTION_SORT, sort_name}),
    .examples = EXAMPLES({"tacho report", "the costliest functions of the newest profile"},
                         {"tacho report --view tree run.tacho", "its call tree"},
                         {"tacho report --csv run.tacho > run.csv", "every function, for a spreadsheet"}),
    .page = "reports.md",
    .usage_status = EXIT_USAGE,
    .run = run_report,
};
