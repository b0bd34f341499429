#include "render.h"

#include "present/report.h"
#include "present/summary.h"

char *render(const struct profile *profile, struct request request) {
    CLEANUP_REPORT struct report report;
    report_init(&report, profile, request.event);
    report.direction = request.bottom_up ? BOTTOM_UP : TOP_DOWN;
    report.limit = request.limit ?: SIZE_MAX;
    if (request.function)
        assert_ok(report_choose(&report, request.function));
    if (request.object)
        assert_ok(report_choose_objects(&report, &request.object, 1));
    char *text;
    size_t size;
    struct terminal terminal = {.stream = open_memstream(&text, &size), .width = request.width};
    if (request.json)
        views[request.view].print_json(&report, terminal.stream);
    else
        views[request.view].print_text(&report, &terminal);
    fclose(terminal.stream);
    return text;
}

char *summarise(const struct profile *profile, const char *path, bool quiet) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    print_summary(stream, profile, path, quiet);
    fclose(stream);
    return text;
}

void assert_golden(char *text, const char *name) {
    CLEANUP_FREE char *path = must_asprintf(GOLDEN_FOLDER "/%s", name);
    if (getenv("UPDATE_GOLDEN")) {
        CLEANUP_FCLOSE FILE *file = allocated(fopen(path, "w"));
        fputs(text, file);
    }
    CLEANUP_FREE char *wanted = file_contents(path, NULL);
    assert_string_equal(text, wanted);
    free(text);
}
