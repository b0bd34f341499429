/* tacho export */
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "formats/formats.h"

enum { OPTION_TO = FIRST_LONG_ONLY_KEY };

static const struct option_spec options[] = {
    {OPTION_TO, "to", "FORMAT", "callgrind, for KCachegrind and callgrind_annotate"},
    {'e', "event", "EVENT", "write only this event (default: all)"},
    {'o', "output", "FILE", "replace this file (default: standard output)"},
    {0},
};

struct request {
    const struct format *format;
    const char *event;
    const char *output;
};

static struct request parse_request(struct arguments *arguments) {
    struct request request = {0};
    const char *format = NULL;
    for (int key; (key = next_option(arguments));) {
        if (key == OPTION_TO)
            format = arguments->value;
        else if (key == 'e')
            request.event = arguments->value;
        else if (key == 'o')
            request.output = arguments->value;
    }
    if (!format)
        usage_error(arguments, "name a format with --to");
    request.format = format_find(format);
    if (!request.format)
        usage_error(arguments, "unknown format '%s'", format);
    return request;
}

static struct error *choose_events(struct export_job *job, const char *name) {
    if (name) {
        event_id event;
        TRY(choose_event(job->profile, name, &event));
        array_push(&job->events, event);
        return NULL;
    }
    for (event_id event = 0; event < job->profile->events.count; event++)
        array_push(&job->events, event);
    return job->events.count ? NULL : error_create("the profile holds no costs");
}

static struct error *export_profile(const struct arguments *arguments, const struct request *request) {
    CLEANUP_PROFILE struct profile *profile = NULL;
    TRY(load_profiles(arguments, request->output, &profile));
    array_for_each (warning, &profile->warnings)
        print_message("warning: %s", profile_text(profile, warning->text));
    CLEANUP_EXPORT_JOB struct export_job job = {.profile = profile};
    TRY(choose_events(&job, request->event));

    struct output output;
    TRY(output_open(&output, request->output));
    job.stream = output.stream;
    TRY(output_close(&output, request->format->write(&job)));
    array_for_each (note, &job.notes)
        print_message("warning: %s", *note);
    return NULL;
}

static int run_export(struct arguments *arguments) {
    struct request request = parse_request(arguments);
    return exit_status_of(export_profile(arguments, &request));
}

const struct command export_command = {
    .name = "export",
    .synopsis = "--to FORMAT [OPTION...] [FILE...]",
    .summary = "Write a profile in another tool's format",
    .details = "Several files are summed. With none, the newest *.tacho in this folder is read.",
    .options = options,
    .usage_status = EXIT_USAGE,
    .run = run_export,
};
