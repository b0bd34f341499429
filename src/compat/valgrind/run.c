#include "compat/valgrind/run.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "collect/exact/event_set.h"
#include "compat/valgrind/cachegrind_write.h"
#include "compat/valgrind/files.h"
#include "compat/valgrind/log.h"
#include "profile/builder.h"

/* What a process has had written so far. */
struct output {
    pid_t pid;
    char *path;
    bool is_renamed;  /* because the pattern gives every process the same name */
    bool is_combined; /* every part goes in the one file */
    off_t kept, size; /* of that file, without and with its draft */
    uint32_t dumps;
    ARRAY(char *) drafts; /* other files that hold one */
    int64_t totals[ENGINE_EVENTS];
};

struct session {
    struct outlet outlet; /* first, so that its functions find the rest */
    const struct valgrind_options *options;
    struct process_log log;
    char *first_path;
    int stream; /* open for the whole run, if that path is a stream; or -1 */
    ARRAY(struct output) outputs;
    struct output *current; /* between open and close */
    bool has_collected, has_written;
    struct error *failure;
};

static void forget_drafts(struct output *output, bool removes_files) {
    array_for_each (draft, &output->drafts) {
        if (removes_files)
            unlink(*draft);
        free(*draft);
    }
    array_deinit(&output->drafts);
}

static void output_deinit(struct output *output) {
    forget_drafts(output, false);
    free(output->path);
}

static void session_deinit(struct session *session) {
    array_for_each (output, &session->outputs)
        output_deinit(output);
    array_deinit(&session->outputs);
    free(session->first_path);
    error_destroy(session->failure);
    cleanup_close(&session->log.fd);
    cleanup_close(&session->stream);
}

static void note_failure(struct session *session, struct error *error) {
    if (session->failure && error) {
        log_line(&session->log, "Error: %s", error->message);
        error_destroy(error);
    } else if (error) {
        session->failure = error;
    }
}

static struct error *open_for_writing(const char *pattern, pid_t pid, int *fd) {
    CLEANUP_FREE char *path = NULL;
    TRY(expand_file_name(pattern, pid, &path));
    *fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (is_stream(path) ? 0 : O_TRUNC), 0666);
    return *fd < 0 ? error_from_errno(errno, "cannot write %s", path) : NULL;
}

static struct error *prepare(struct outlet *outlet, pid_t pid) {
    struct session *session = (struct session *)outlet;
    const struct valgrind_options *options = session->options;
    session->log.pid = pid;
    TRY(expand_file_name(options->out_file, pid, &session->first_path));
    if (options->log_file)
        TRY(open_for_writing(options->log_file, pid, &session->log.fd));
    TRY(is_stream(session->first_path) ? open_for_writing(options->out_file, pid, &session->stream)
                                       : extend_file(session->first_path, 0, (struct text){0}));
    CLEANUP_FREE char *command = shell_join(options->request.command);
    log_opening(&session->log, command, getppid());
    return NULL;
}

static struct output *add_output(struct session *session, pid_t pid) {
    struct output output = {.pid = pid};
    /* The pattern was checked with the first pid. */
    error_destroy(expand_file_name(session->options->out_file, pid, &output.path));
    output.is_combined = session->options->combines_dumps || is_stream(output.path);
    output.is_renamed =
        pid != session->log.pid && strcmp(output.path, session->first_path) == 0 && !is_stream(output.path);
    if (output.is_renamed) {
        free(output.path);
        output.path = must_asprintf("%s.pid%d", session->first_path, pid);
    }
    size_t index = array_push(&session->outputs, output);
    return &session->outputs.items[index];
}

static void remove_output(struct session *session, struct output *output) {
    output_deinit(output);
    *output = session->outputs.items[--session->outputs.count];
}

/* From the process's own file, once its counts are in a dump, or are not wanted. */
static void withdraw_draft(struct session *session, struct output *output) {
    if (output->size == output->kept)
        return;
    output->size = output->kept;
    if (output->kept || output->pid == session->log.pid)
        note_failure(session, extend_file(output->path, output->kept, (struct text){0}));
    else
        unlink(output->path);
}

static bool open_excerpt(struct outlet *outlet, const struct excerpt *excerpt) {
    struct session *session = (struct session *)outlet;
    struct output *output = NULL;
    array_for_each (known, &session->outputs)
        output = known->pid == excerpt->pid ? known : output;
    session->current = output = output ?: add_output(session, excerpt->pid);
    /* As in callgrind, a program that executes another leaves only its dumps. The command itself leaves its counts. */
    bool is_traced = session->options->traces_children;
    if (excerpt->kind == EXCERPT_BEFORE_EXEC && (is_traced || excerpt->pid != session->log.pid)) {
        forget_drafts(output, true);
        withdraw_draft(session, output);
        if (!is_traced || !output->dumps)
            remove_output(session, output);
        return false;
    }
    if (excerpt->kind == EXCERPT_DRAFT && is_stream(output->path))
        return false;
    if (output->is_combined)
        output->size = output->kept;
    else if (excerpt->kind != EXCERPT_DUMP)
        forget_drafts(output, false);
    return true;
}

static char *describe_trigger(const struct session *session, const struct excerpt *excerpt) {
    if (excerpt->kind == EXCERPT_DRAFT)
        return must_strdup("Unfinished: tacho was killed, or is still running");
    if (excerpt->kind == EXCERPT_BEFORE_EXEC)
        return must_strdup("Program termination by exec; --trace-children=yes counts the next program");
    if (excerpt->kind == EXCERPT_LAST)
        return must_strdup("Program termination");
    if (excerpt->cause == DUMP_BY_BLOCKS)
        return must_asprintf("--dump-every-bb=%" PRIu64, session->options->dump_blocks);
    if (excerpt->cause == DUMP_BY_FUNCTION)
        return must_strdup(excerpt->label);
    if (excerpt->cause == DUMP_BY_CONTROL)
        return must_asprintf("dump%s%s", *excerpt->label ? " " : "", excerpt->label);
    return must_asprintf("Client Request%s%s", *excerpt->label ? ": " : "", excerpt->label);
}

/* Each row's remainder goes on to the next, so that their sum stays right. */
static void divide_costs(struct cost_columns *costs, event_id event, int64_t unit, bool carries) {
    int64_t remainder = unit / 2;
    array_for_each (cost, &costs->by_event[event]) {
        int64_t whole = cost_or_zero(*cost) + remainder;
        *cost = whole / unit;
        remainder = carries ? whole % unit : remainder;
    }
}

static void convert_system_time(struct profile *piece, int64_t unit) {
    event_id event;
    if (!profile_find_event(piece, "sysTime", &event))
        return;
    divide_costs(&piece->self_costs, event, unit, true);
    divide_costs(&piece->call_costs, event, unit, false);
    divide_costs(&piece->total_costs, event, unit, false);
    piece->events.items[event].description = profile_string(piece, unit == MILLISECOND ? "sysTime (elapsed ms)"
                                                                   : unit > 1          ? "sysTime (elapsed us)"
                                                                                       : "sysTime (elapsed ns)");
}

static struct error *render(const struct session *session, const struct excerpt *excerpt, uint32_t thread,
                            const struct profile *piece, struct text *text) {
    CLEANUP_FCLOSE FILE *stream = allocated(open_memstream(&text->bytes, &text->size));
    if (session->options->tool == TOOL_CACHEGRIND) {
        cachegrind_write(stream, piece, excerpt->command);
        return NULL;
    }
    const struct output *output = session->current;
    CLEANUP_FREE char *trigger = describe_trigger(session, excerpt);
    CLEANUP_EXPORT_JOB struct export_job job = {.profile = piece, .layout = session->options->layout, .stream = stream};
    job.layout.continues_file = output->is_combined && output->size;
    job.layout.part = output->dumps + 1;
    job.layout.thread = thread;
    job.layout.command = excerpt->command;
    job.layout.trigger = trigger;
    for (event_id event = 0; event < piece->events.count; event++)
        array_push(&job.events, event);
    return callgrind_write(&job);
}

static struct error *store(const struct session *session, enum excerpt_kind kind, uint32_t thread, struct text text) {
    struct output *output = session->current;
    if (output->is_combined) {
        bool is_open = session->stream >= 0 && strcmp(output->path, session->first_path) == 0;
        TRY(is_open ? write_text(session->stream, output->path, text) : extend_file(output->path, output->size, text));
        output->size += (off_t)text.size;
        return NULL;
    }
    char dump[16] = "", suffix[16] = "";
    if (kind == EXCERPT_DUMP)
        snprintf(dump, sizeof dump, ".%" PRIu32, output->dumps + 1);
    if (thread)
        snprintf(suffix, sizeof suffix, "-%02" PRIu32, thread);
    CLEANUP_FREE char *path = must_asprintf("%s%s%s", output->path, dump, suffix);
    TRY(replace_file(path, text));
    if (kind == EXCERPT_DUMP && output->drafts.count) {
        CLEANUP_FREE char *draft = must_asprintf("%s%s", output->path, suffix);
        unlink(draft);
    } else if (kind == EXCERPT_DRAFT && thread) {
        array_push(&output->drafts, TAKE(path));
    } else if (kind == EXCERPT_DRAFT) {
        output->size = (off_t)text.size;
    }
    return NULL;
}

static void add_totals(struct session *session, const struct profile *piece) {
    struct event_set set = event_set_of(session->options->request.events);
    for (uint32_t column = 0; column < set.count; column++)
        array_for_each (cost, &piece->self_costs.by_event[column])
            session->current->totals[set.events[column]] += cost_or_zero(*cost);
    session->has_collected |= piece->selves.count > 0;
}

static void take_piece(struct outlet *outlet, const struct excerpt *excerpt, uint32_t thread, struct profile *piece) {
    struct session *session = (struct session *)outlet;
    if (excerpt->kind == EXCERPT_DUMP && !excerpt->tid && thread > 1 && !piece->selves.count)
        return;
    convert_system_time(piece, session->options->system_time_unit);
    struct text text = {0};
    struct error *error = render(session, excerpt, thread, piece, &text) ?: store(session, excerpt->kind, thread, text);
    session->has_written = true;
    if (excerpt->kind == EXCERPT_DRAFT) {
        error_destroy(error);
    } else {
        add_totals(session, piece);
        note_failure(session, error && text.size ? rescue_text(error, text) : error);
    }
    free(text.bytes);
}

static void log_ending(struct session *session, const struct excerpt *excerpt) {
    const struct valgrind_options *options = session->options;
    struct process_log log = {options, session->log.fd, excerpt->pid};
    bool is_child = excerpt->pid != session->log.pid;
    if (is_child && options->silences_children && !options->traces_children)
        return;
    CLEANUP_CLOSE int own_fd = -1;
    if (is_child && options->log_file && strstr(options->log_file, "%p")) {
        note_failure(session, open_for_writing(options->log_file, excerpt->pid, &own_fd));
        log.fd = own_fd;
        log_opening(&log, excerpt->command, excerpt->parent_pid);
    }
    if (options->verbosity > (session->current->is_renamed ? 0 : 1))
        log_line(&log, "The counts of this process are in %s", session->current->path);
    log_summary(&log, session->current->totals);
}

static void close_excerpt(struct outlet *outlet, const struct excerpt *excerpt) {
    struct session *session = (struct session *)outlet;
    struct output *output = session->current;
    if (excerpt->kind == EXCERPT_DUMP) {
        output->dumps++;
        output->kept = output->is_combined ? output->size : 0;
        withdraw_draft(session, output);
    } else if (excerpt->kind != EXCERPT_DRAFT) {
        log_ending(session, excerpt);
        remove_output(session, output);
    }
}

static const char *explain_emptiness(const struct count_request *request) {
    if (request->is_uninstrumented)
        return "--instr-atstart=no waits for CALLGRIND_START_INSTRUMENTATION or 'callgrind_control -i on'";
    if (request->is_paused)
        return "--collect-atstart=no waits for CALLGRIND_TOGGLE_COLLECT";
    return "no function that --toggle-collect names was called, or all was zeroed";
}

static void log_warnings(const struct session *session, const struct profile *profile) {
    static const char own_flag[] = "--only ";
    array_for_each (warning, &profile->warnings) {
        const char *text = profile_text(profile, warning->text);
        bool has_flag = strstr(text, own_flag) == text;
        log_line(&session->log, "Warning: %s%s", has_flag ? "--toggle-collect " : "",
                 text + (has_flag ? strlen(own_flag) : 0));
    }
    if (!session->has_collected)
        log_line(&session->log, "Warning: nothing was collected: %s", explain_emptiness(&session->options->request));
    if (session->options->system_time_unit == 1)
        log_line(&session->log, "Warning: --collect-systime=nsec gives sysCount and sysTime, but no sysCpuTime");
}

struct error *valgrind_run(const struct valgrind_options *options, struct run_result *result) {
    CLEANUP(session_deinit)
    struct session session = {{options->tool_name, options->separates_threads, options->dump_blocks, prepare,
                               open_excerpt, take_piece, close_excerpt},
                              options,
                              .log = {options, .fd = -1},
                              .stream = -1};
    *result = (struct run_result){.error_status = EXIT_FAILURE};
    if (!options->log_file) {
        session.log.fd = fcntl(options->log_fd > INT_MAX ? -1 : (int)options->log_fd, F_DUPFD_CLOEXEC, 0);
        if (session.log.fd < 0)
            return error_from_errno(errno, "--log-fd=%" PRIu64, options->log_fd);
    }
    struct count_request request = options->request;
    request.outlet = &session.outlet;
    struct error *error = count_command_run(&request, result);
    /* Where valgrind itself fails, it ends with 1. */
    if (result->error_status == EXIT_OWN_FAILURE)
        result->error_status = EXIT_FAILURE;
    if (error && result->profile && !session.has_written && !is_stream(session.first_path))
        unlink(session.first_path);
    if (!error)
        log_warnings(&session, result->profile);
    return error ?: TAKE(session.failure);
}
