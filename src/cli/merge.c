/* tacho merge */
#include "profile/merge.h"

#include <string.h>

#include "base/text.h"
#include "cli/filters.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "profile/builder.h"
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

/* Functions match by build id and address, so a rebuild between a record and a count gives two rows for each. */
static void warn_of_rebuilds(struct profile *sum) {
    CLEANUP_MAP struct map first_by_path = {0};
    for (object_id id = 1; id < sum->objects.count; id++) {
        const struct object *object = &sum->objects.items[id];
        if (!object->path || !object->build_id || map_get_or_set(&first_by_path, object->path, id) == id)
            continue;
        size_t known = sum->warnings.count;
        profile_warn(sum, "the runs used different builds of %s, whose functions stay apart",
                     profile_text(sum, object->path));
        if (sum->warnings.count > known)
            print_message("warning: %s", profile_text(sum, sum->warnings.items[known].text));
    }
}

/* A filter may keep nothing of some files, as of other ranks'. */
static struct error *add_file(struct profile *sum, char *path, const struct request *request, size_t *added) {
    CLEANUP_PROFILE struct profile *addend = NULL;
    TRY(load_profiles(&(struct arguments){.words = &path, .word_count = 1}, request->output, &addend));
    CLEANUP_ERROR struct error *nothing_left = filter_apply(&request->filters, &addend);
    if (nothing_left) {
        print_message("warning: %s is left out: %s", path, nothing_left->message);
        return NULL;
    }
    size_t known = sum->warnings.count;
    TRY(error_wrap(profile_merge(sum, addend), "%s", path));
    for (; known < sum->warnings.count; known++)
        print_message("warning: %s", profile_text(sum, sum->warnings.items[known].text));
    ++*added;
    return NULL;
}

static struct error *write_sum(const struct arguments *arguments, const struct request *request, struct profile *sum,
                               int fd) {
    if (isatty(fd))
        return error_create("a profile is not for a terminal: name a file with -o");
    CLEANUP_STORE_WRITER struct store_writer *writer = NULL;
    TRY(store_writer_create(fd, request->output, &writer));
    size_t added = 0;
    for (int i = 0; i < arguments->word_count; i++) {
        TRY(add_file(sum, arguments->words[i], request, &added));
        TRY(store_writer_drain(writer, sum));
    }
    if (!added)
        return error_create("the filters keep nothing of any file");
    warn_of_rebuilds(sum);
    return store_writer_finish(writer, sum);
}

static struct error *merge_files(const struct arguments *arguments, const struct request *request) {
    CLEANUP_PROFILE struct profile *sum = profile_create();
    struct output output;
    TRY(output_open(&output, request->output));
    TRY(output_close(&output, write_sum(arguments, request, sum, fileno(output.stream))));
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
    .usage_status = EXIT_USAGE,
    .run = run_merge,
};
