/* tacho export */
#include "cli/filters.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "formats/formats.h"

#define USUAL_THRESHOLD 0.5

enum { OPTION_TO = FIRST_LONG_ONLY_KEY, OPTION_THRESHOLD };

static const struct option_spec options[] = {
    {OPTION_TO, "to", "FORMAT", "callgrind, pprof, folded, firefox or dot"},
    {'e', "event", "EVENT", "write only this event (default: all, or the first where the format holds one)"},
    {'o', "output", "FILE", "replace this file (default: standard output)"},
    {OPTION_THRESHOLD, "threshold", "PERCENT", "the least inclusive cost that dot draws (default: 0.5)"},
    FILTER_OPTIONS,
    {0},
};

struct request {
    const struct format *format;
    const char *event;
    const char *output;
    double threshold; /* negative if not given */
    struct filter_request filters;
};

static struct request parse_request(struct arguments *arguments) {
    struct request request = {.threshold = -1};
    const char *format = NULL;
    for (int key; (key = next_option(arguments));) {
        if (key == OPTION_TO)
            format = arguments->value;
        else if (key == 'e')
            request.event = arguments->value;
        else if (key == 'o')
            request.output = arguments->value;
        else if (key == OPTION_THRESHOLD)
            request.threshold = option_percentage(arguments, "--threshold");
        else
            filter_take_option(&request.filters, arguments, key);
    }
    if (!format)
        usage_error(arguments, "name a format with --to");
    request.format = format_find(format);
    if (!request.format)
        usage_error(arguments, "unknown format '%s'", format);
    if (request.threshold >= 0 && request.format->write != dot_write)
        usage_error(arguments, "--threshold is for --to dot");
    return request;
}

static struct error *choose_events(struct export_job *job, struct profile *profile, const struct format *format,
                                   const char *name) {
    job->event_was_chosen = name != NULL;
    if (name) {
        event_id event;
        TRY(choose_event(profile, name, &event));
        array_push(&job->events, event);
        return NULL;
    }
    for (event_id event = 0; event < job->profile->events.count && !(event && format->one_event); event++)
        array_push(&job->events, event);
    return job->events.count ? NULL : error_create("the profile holds no costs");
}

static struct error *export_profile(const struct arguments *arguments, const struct request *request) {
    CLEANUP_PROFILE struct profile *profile = NULL;
    TRY(load_profiles(arguments, request->output, &profile));
    TRY(filter_profile(&request->filters.filter, profile));
    array_for_each (warning, &profile->warnings)
        print_message("warning: %s", profile_text(profile, warning->text));
    CLEANUP_EXPORT_JOB struct export_job job = {.profile = profile};
    job.threshold = request->threshold < 0 ? USUAL_THRESHOLD : request->threshold;
    TRY(choose_events(&job, profile, request->format, request->event));

    struct output output;
    TRY(output_open(&output, request->output));
    job.stream = output.stream;
    if (request->format->binary && isatty(fileno(output.stream)))
        return output_close(&output,
                            error_create("%s is not for a terminal: name a file with -o", request->format->name));
    TRY(output_close(&output, request->format->write(&job)));
    array_for_each (note, &job.notes)
        print_message("warning: %s", *note);
    return NULL;
}

static int run_export(struct arguments *arguments) {
    struct request request = parse_request(arguments);
    int status = exit_status_of(export_profile(arguments, &request));
    filter_request_deinit(&request.filters);
    return status;
}

static const char *format_name(size_t index) {
    return formats[index].name;
}

const struct command export_command = {
    .name = "export",
    .synopsis = "--to FORMAT [OPTION...] [FILE...]",
    .summary = "Write a profile in another tool's format",
    .details = "Several files are summed. With none, the newest *.tacho in this folder is read.",
    .options = options,
    .values = OPTION_VALUES({OPTION_TO, format_name}),
    .examples = EXAMPLES({"tacho export --to callgrind -o callgrind.out run.tacho", "for KCachegrind"},
                         {"tacho export --to folded run.tacho > run.folded", "for a flame graph"}),
    .page = "exporting.md",
    .usage_status = EXIT_USAGE,
    .run = run_export,
};
