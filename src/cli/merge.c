/* tacho merge */
#include "profile/merge.h"

#include <string.h>

#include "analyse/job.h"
#include "base/text.h"
#include "cli/filters.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "store/writer.h"

static const struct option_spec options[] = {
    {'o', "output", "FILE", "replace this file, which must not be an input; - is standard output"},
    FILTER_OPTIONS,
    {0},
};

struct request {
    const char *output;
    struct filter_request filters;
};

/* A filter may keep nothing of some files, as of other ranks'. */
static struct error *add_file(struct profile *sum, struct profile *roll, const struct input_file *file,
                              const struct request *request, size_t *added) {
    CLEANUP_PROFILE struct profile *addend = NULL;
    TRY(load_one_of_many(file, request->output, sum, &addend));
    if (!addend)
        return NULL;
    CLEANUP_ERROR struct error *nothing_left = filter_profile(&request->filters.filter, addend);
    if (nothing_left) {
        print_message("warning: %s is left out: %s", file->path, nothing_left->message);
        return NULL;
    }
    ++*added;
    job_enrol(roll, addend);
    return error_wrap(profile_merge(sum, addend), "%s", file->path);
}

static struct error *write_sum(const struct arguments *arguments, const struct request *request, struct profile *sum,
                               struct profile *roll, int fd) {
    if (isatty(fd))
        return error_create("a profile is not for a terminal: name a file with -o");
    CLEANUP_STORE_WRITER struct store_writer *writer = NULL;
    TRY(store_writer_create(fd, request->output, &writer));
    CLEANUP_INPUT_FILES struct input_files files;
    TRY(input_files_init(&files, arguments->words, arguments->word_count));
    size_t added = 0;
    array_for_each (file, &files.list) {
        TRY(add_file(sum, roll, file, request, &added));
        TRY(store_writer_drain(writer, sum));
    }
    if (!added)
        return error_create("%s", sum->warnings.count ? "nothing is left of any file"
                                                      : "the filters keep nothing of any file");
    warn_of_rebuilds(sum);
    return store_writer_finish(writer, sum);
}

static struct error *merge_files(const struct arguments *arguments, const struct request *request) {
    CLEANUP_PROFILE struct profile *sum = profile_create();
    CLEANUP_PROFILE struct profile *roll = profile_create();
    struct output output;
    TRY(output_open(&output, request->output));
    struct error *failure = write_sum(arguments, request, sum, roll, fileno(output.stream));
    print_warnings_of_sum(sum, roll);
    TRY(output_close(&output, failure));
    event_id cpu;
    if (output.path && profile_find_event(sum, EVENT_NAME_CPU, &cpu) && cpu != 0) {
        CLEANUP_FREE char *path = shell_quote(output.path);
        print_message("to see the seconds: tacho report -e cpu %s", path);
    }
    return NULL;
}

static int run_merge(struct arguments *arguments) {
    struct request request = {0};
    for (int key; (key = next_option(arguments));)
        if (!filter_take_option(&request.filters, arguments, key))
            request.output = arguments->value;
    if (!request.output)
        usage_error(arguments, "name the output with -o");
    if (!arguments->word_count)
        usage_error(arguments, "name the files to merge");
    int status = exit_status_of(merge_files(arguments, &request));
    filter_request_deinit(&request.filters);
    return status;
}

const struct command merge_command = {
    .name = "merge",
    .synopsis = "-o OUT [OPTION...] FILE...",
    .summary = "Sum profiles of any format into one file",
    .details = "A record and a count of one binary give one table with seconds and exact calls.",
    .options = options,
    .examples = EXAMPLES({"tacho merge -o sum.tacho old.tacho new.tacho", "sum two runs"}),
    .page = "comparing.md",
    .usage_status = EXIT_USAGE,
    .run = run_merge,
};
