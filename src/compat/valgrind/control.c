#include "compat/valgrind/control.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "collect/control.h"
#include "present/numbers.h"

struct found_run {
    pid_t address, pid; /* that it answers under, and the program's */
    char *identity;
    const char *tool, *command; /* within the identity */
};

typedef ARRAY(struct found_run) run_list;

static void runs_deinit(run_list *runs) {
    array_for_each (run, runs)
        free(run->identity);
    array_deinit(runs);
}

static struct error *identify(pid_t address, struct found_run *run) {
    *run = (struct found_run){.address = address};
    TRY(control_send(address, CONTROL_IDENTITY, "", &run->identity));
    char *rest = run->identity;
    run->pid = (pid_t)strtol(strsep(&rest, " "), NULL, 10);
    run->tool = strsep(&rest, " ") ?: "";
    run->command = rest ?: "";
    return NULL;
}

static void add_run(run_list *runs, struct found_run run) {
    array_for_each (known, runs) {
        if (known->pid == run.pid) {
            free(run.identity);
            return;
        }
    }
    array_push(runs, run);
}

static bool runs_program(const struct found_run *run, const char *name) {
    CLEANUP_FREE char *program = must_strndup(run->command, strcspn(run->command, " "));
    return strcmp(program, name) == 0 || strcmp(basename(program), name) == 0;
}

/* NULL stands for any program. Returns whether there was one. */
static bool find_by_program(run_list *runs, const char *name, bool is_only_looking) {
    bool has_found = false;
    CLEANUP_ARRAY control_pids pids = control_list();
    array_for_each (pid, &pids) {
        struct found_run run;
        /* It is a recording, or has just ended. */
        CLEANUP_ERROR struct error *error = identify(*pid, &run);
        if (!error && (name ? runs_program(&run, name) : is_only_looking || strcmp(run.tool, "callgrind") == 0)) {
            add_run(runs, run);
            has_found = true;
        } else {
            free(run.identity);
        }
    }
    return has_found;
}

static struct error *find_target(run_list *runs, const char *target) {
    char *end;
    long pid = strtol(target, &end, 10);
    if (*end || pid <= 0 || pid > INT_MAX)
        return find_by_program(runs, target, false)
                   ? NULL
                   : error_create("none of your runs counts a program named '%s'", target);
    struct found_run run;
    TRY(identify((pid_t)pid, &run));
    add_run(runs, run);
    return NULL;
}

static struct error *print_answer(const struct found_run *run, enum control_verb verb, FILE *stream) {
    CLEANUP_FREE char *answer = NULL;
    TRY(control_send(run->address, verb, "", &answer));
    for (char *rest = answer; rest;) {
        CLEANUP_FREE char *line = text_printable(strsep(&rest, "\n"));
        fprintf(stream, "%s\n", line);
    }
    return NULL;
}

static bool is_listed(const char *list, const char *name) {
    CLEANUP_FREE char *all = must_asprintf(",%s,", list);
    CLEANUP_FREE char *one = must_asprintf(",%s,", name);
    return !*list || strstr(all, one);
}

static struct error *print_totals(const struct found_run *run, const char *events, FILE *stream) {
    enum { COLUMN_WIDTH = 15 };
    CLEANUP_FREE char *answer = NULL;
    TRY(control_send(run->address, CONTROL_TOTALS, "", &answer));
    char *rest = answer, *names = strsep(&rest, "\n");
    CLEANUP_ARRAY ARRAY(bool) shown = {0};
    bool shows_any = false;
    fputs("\n  Totals:", stream);
    while (names) {
        CLEANUP_FREE char *name = text_printable(strsep(&names, " "));
        array_push(&shown, is_listed(events, name));
        shows_any |= is_listed(events, name);
        if (is_listed(events, name))
            fprintf(stream, " %*s", COLUMN_WIDTH, name);
    }
    fputc('\n', stream);
    for (char *line; (line = strsep(&rest, "\n"));) {
        fprintf(stream, "   Th%2ld  ", strtol(line, &line, 10));
        array_for_each (is_shown, &shown) {
            CLEANUP_FREE char *count = format_count(strtoll(line, &line, 10));
            if (*is_shown)
                fprintf(stream, " %*s", COLUMN_WIDTH, count);
        }
        fputc('\n', stream);
    }
    return shows_any ? NULL : error_create("the run counts none of the events '%s'", events);
}

static struct error *act(const struct control_order *order, const struct found_run *run) {
    static const enum control_verb verbs[] = {[ACTION_DUMP] = CONTROL_DUMP,
                                              [ACTION_ZERO] = CONTROL_ZERO,
                                              [ACTION_PAUSE] = CONTROL_PAUSE,
                                              [ACTION_RESUME] = CONTROL_RESUME};
    if (order->action == ACTION_KILL)
        return run->pid > 0 && kill(run->pid, SIGKILL) == 0
                   ? NULL
                   : error_from_errno(run->pid > 0 ? errno : ESRCH, "cannot kill process %d", run->pid);
    CLEANUP_FREE char *answer = NULL;
    return control_send(run->address, verbs[order->action], order->label, &answer);
}

static struct error *control_run(const struct control_order *order, const struct found_run *run, FILE *stream) {
    CLEANUP_FREE char *command = text_printable(run->command);
    fprintf(stream, "PID %d: %s\n", run->pid, command);
    if (order->shows_statistics)
        TRY(print_answer(run, CONTROL_STATISTICS, stream));
    if (order->events)
        TRY(print_totals(run, order->events, stream));
    if (order->shows_backtrace)
        TRY(print_answer(run, CONTROL_BACKTRACE, stream));
    if (order->action) {
        TRY(act(order, run));
        fputs("  OK.\n", stream);
    }
    return NULL;
}

struct error *control_runs(const struct control_order *order, char *const *targets, FILE *stream) {
    CLEANUP(runs_deinit) run_list runs = {0};
    if (!*targets && !find_by_program(&runs, NULL, !order->action))
        fputs("No active callgrind runs detected.\n", stream);
    for (; *targets; targets++)
        TRY(find_target(&runs, *targets));
    /* One run that ends meanwhile must not keep the order from the others. */
    struct error *first_error = NULL;
    array_for_each (run, &runs) {
        struct error *error = control_run(order, run, stream);
        if (first_error)
            error_destroy(error);
        else
            first_error = error;
    }
    return first_error;
}
