/* tacho report */
#include "present/report.h"

#include <ctype.h>
#include <string.h>

#include "cli/input.h"
#include "cli/messages.h"
#include "cli/output.h"

enum {
    OPTION_VIEW = FIRST_LONG_ONLY_KEY,
    OPTION_JSON,
    OPTION_FUNCTION,
    OPTION_OBJECT,
    OPTION_BOTTOM_UP,
    OPTION_THRESHOLD
};

static const struct option_spec options[] = {
    {OPTION_VIEW, "view", "NAME", "flat (the default), graph, tree, threads, objects or usage"},
    {'e', "event", "EVENT", "the event to show and sort by (default: the first)"},
    {OPTION_FUNCTION, "function", "NAME", "only this function; takes wildcards, and may be repeated"},
    {OPTION_OBJECT, "object", "NAME", "only the functions of this executable or library; likewise"},
    {OPTION_BOTTOM_UP, "bottom-up", NULL, "start the tree at the costly functions, and go on to their callers"},
    {OPTION_THRESHOLD, "threshold", "PERCENT", "the least cost that the tree shows as text (default: 0.5)"},
    {'n', "limit", "COUNT", "the most functions or rows to show as text; 0 for all"},
    {OPTION_JSON, "json", NULL, "print every row as JSON"},
    {0},
};

struct request {
    const struct view *view;
    const char *event;
    ARRAY(const char *) functions;
    ARRAY(const char *) objects;
    size_t limit;     /* 0 if not given */
    double threshold; /* negative if not given */
    bool bottom_up;
    bool json;
};

static const struct view *parse_view(const struct arguments *arguments) {
    for (const struct view *view = views; view->name; view++)
        if (strcmp(view->name, arguments->value) == 0)
            return view;
    usage_error(arguments, "unknown view '%s'", arguments->value);
}

static size_t parse_limit(const struct arguments *arguments) {
    char *end;
    size_t limit = strtoul(arguments->value, &end, 10);
    if (!isdigit((unsigned char)*arguments->value) || *end)
        usage_error(arguments, "--limit needs a whole number, not '%s'", arguments->value);
    return limit ?: SIZE_MAX;
}

static double parse_threshold(const struct arguments *arguments) {
    char *end;
    double percent = strtod(arguments->value, &end);
    if (end == arguments->value || end[*end == '%'] || !(percent >= 0 && percent <= 100))
        usage_error(arguments, "--threshold needs a percentage from 0 to 100, not '%s'", arguments->value);
    return percent;
}

static void parse_request(struct arguments *arguments, struct request *request) {
    for (int key; (key = next_option(arguments));) {
        if (key == OPTION_VIEW)
            request->view = parse_view(arguments);
        else if (key == 'e')
            request->event = arguments->value;
        else if (key == OPTION_FUNCTION)
            array_push(&request->functions, arguments->value);
        else if (key == OPTION_OBJECT)
            array_push(&request->objects, arguments->value);
        else if (key == OPTION_BOTTOM_UP)
            request->bottom_up = true;
        else if (key == OPTION_THRESHOLD)
            request->threshold = parse_threshold(arguments);
        else if (key == 'n')
            request->limit = parse_limit(arguments);
        else if (key == OPTION_JSON)
            request->json = true;
    }
    if (request->json && request->limit && request->limit != SIZE_MAX)
        usage_error(arguments, "--limit is for text: JSON always has every row");
    if (request->json && request->threshold > 0)
        usage_error(arguments, "--threshold is for text: JSON always has every row");
    if ((request->bottom_up || request->threshold >= 0) && strcmp(request->view->name, "tree") != 0)
        usage_error(arguments, "--%s is for --view tree", request->bottom_up ? "bottom-up" : "threshold");
}

static struct error *print_report(const struct arguments *arguments, const struct request *request) {
    CLEANUP_PROFILE struct profile *profile = NULL;
    TRY(load_profiles(arguments, NULL, &profile));
    event_id event = 0;
    if (request->event)
        TRY(choose_event(profile, request->event, &event));
    CLEANUP_REPORT struct report report;
    report_init(&report, profile, event);
    array_for_each (pattern, &request->functions)
        TRY(report_choose(&report, *pattern));
    if (request->objects.count)
        TRY(report_choose_objects(&report, request->objects.items, request->objects.count));
    report.direction = request->bottom_up ? BOTTOM_UP : TOP_DOWN;
    if (request->threshold >= 0)
        report.threshold = request->threshold;

    struct output output;
    TRY(output_open(&output, NULL));
    if (request->json) {
        request->view->print_json(&report, output.stream);
    } else {
        struct terminal terminal = terminal_of(output.stream);
        report.limit = request->limit ?: terminal.width ? request->view->terminal_limit : SIZE_MAX;
        request->view->print_text(&report, &terminal);
    }
    return output_close(&output, NULL);
}

static int run_report(struct arguments *arguments) {
    struct request request = {.view = &views[0], .threshold = -1};
    parse_request(arguments, &request);
    int status = exit_status_of(print_report(arguments, &request));
    array_deinit(&request.functions);
    array_deinit(&request.objects);
    return status;
}

const struct command report_command = {
    .name = "report",
    .synopsis = "[OPTION...] [FILE...]",
    .summary = "Show where a profile's cost lies",
    .details = "Several files are summed. With none, the newest *.tacho in this folder is read.",
    .options = options,
    .usage_status = EXIT_USAGE,
    .run = run_report,
};
