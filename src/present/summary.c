#include "present/summary.h"

#include "base/memory.h"
#include "base/text.h"
#include "present/views.h"

enum { SUMMARY_FUNCTIONS = 10 };

static void print_warning(const struct terminal *terminal, const char *text) {
    terminal_line(terminal, STYLE_WARNING, "tacho: warning: ", "%s", text);
}

static void print_next_commands(const struct terminal *terminal, const char *path) {
    CLEANUP_FREE char *never_an_option = must_asprintf("%s%s", *path == '-' ? "./" : "", path);
    CLEANUP_FREE char *quoted = shell_quote(never_an_option);
    terminal_line(terminal, STYLE_BOLD, "More functions: ", "tacho report %s", quoted);
    terminal_line(terminal, STYLE_BOLD, "Who calls them: ", "tacho report --view graph %s", quoted);
}

static void print_whole_summary(const struct terminal *terminal, const struct profile *profile, const char *path) {
    CLEANUP_REPORT struct report report;
    report_init(&report, profile, 0);
    report.limit = SUMMARY_FUNCTIONS;
    CLEANUP_FREE char *totals = describe_totals(&report);
    terminal_line(terminal, STYLE_BOLD, "tacho: ", "%s", totals);
    fputc('\n', terminal->stream);
    if (report.flat.rows.count && profile->events.count)
        print_flat_table(&report, terminal);
    else
        fputs("The profile holds no costs.\n", terminal->stream);
    fputc('\n', terminal->stream);
    array_for_each (warning, &report.warnings)
        print_warning(terminal, *warning);
    print_next_commands(terminal, path);
}

void print_summary(FILE *stream, const struct profile *profile, const char *path, bool quiet) {
    /* Gathered first, since stderr has no buffer and a child that lives on may share it. */
    CLEANUP_FREE char *text = NULL;
    size_t length;
    struct terminal terminal = terminal_of(stream);
    terminal.stream = allocated(open_memstream(&text, &length));
    if (quiet)
        array_for_each (warning, &profile->warnings)
            print_warning(&terminal, profile_text(profile, warning->text));
    else
        print_whole_summary(&terminal, profile, path);
    if (fclose(terminal.stream) != 0)
        out_of_memory();
    fputs(text, stream);
}
