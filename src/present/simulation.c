/* What a header says of simulated caches and branches. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "present/numbers.h"
#include "present/views.h"

enum { MOST_FAILURES = 2 };

/* An event, and the events that count its failures. */
static const struct rate_line {
    const char *label;
    const char *sum; /* a derived event that adds little to the lines */
    const char *event;
    struct failure {
        const char *event;
        const char *words;
    } failures[MOST_FAILURES];
} rate_lines[] = {
    {"Fetches: ", "L1m", "Ir", {{"I1mr", "miss I1"}, {"ILmr", "miss LL"}}},
    {"Reads:   ", "LLm", "Dr", {{"D1mr", "miss D1"}, {"DLmr", "miss LL"}}},
    {"Writes:  ", NULL, "Dw", {{"D1mw", "miss D1"}, {"DLmw", "miss LL"}}},
    {"Branch:  ", "Bm", "Bc", {{"Bcm", "of conditional ones mispredicted"}}},
    {"         ", NULL, "Bi", {{"Bim", "of indirect ones mispredicted"}}},
};

static int64_t total_of(const struct report *report, const char *name) {
    event_id event;
    bool is_count =
        name && profile_find_event(report->profile, name, &event) && report->profile->events.items[event].scale == 1;
    return is_count ? report->flat.totals[event] : ABSENT;
}

static bool is_shown(const struct report *report, const struct rate_line *line) {
    return total_of(report, line->event) != ABSENT && total_of(report, line->failures[0].event) != ABSENT;
}

bool rates_cover(const struct report *report, const char *event) {
    for (const struct rate_line *line = rate_lines; line < rate_lines + LENGTH_OF(rate_lines); line++) {
        const char *names[] = {line->sum, line->event, line->failures[0].event, line->failures[1].event};
        for (size_t i = 0; i < LENGTH_OF(names); i++)
            if (names[i] && strcmp(names[i], event) == 0)
                return is_shown(report, line);
    }
    return false;
}

/* A rate is never rounded to nothing. */
static char *format_rate(int64_t failures, int64_t attempts) {
    if (!attempts)
        return must_strdup("-");
    double percent = 100 * (double)failures / (double)attempts;
    return percent > 0 && percent < 0.01 ? must_strdup("<0.01%") : must_asprintf("%.2f%%", percent);
}

static int count_width(const struct report *report, const char *name) {
    CLEANUP_FREE char *count = format_count(total_of(report, name));
    return (int)strlen(count);
}

/* Of the counts of the events, and of their first failures where a second follows. */
struct widths {
    int attempts;
    int failures;
};

static void print_rate_line(const struct report *report, const struct rate_line *line, struct widths widths,
                            const struct terminal *terminal) {
    int64_t attempts = total_of(report, line->event);
    CLEANUP_FREE char *count = format_count(attempts);
    terminal_write(terminal, STYLE_BOLD, line->label);
    fprintf(terminal->stream, "%*s %s", widths.attempts, count, line->event);
    int padding = 0;
    for (const struct failure *failure = line->failures; failure < line->failures + MOST_FAILURES; failure++) {
        int64_t failures = total_of(report, failure->event);
        if (failures == ABSENT)
            break;
        CLEANUP_FREE char *rate = format_rate(failures, attempts);
        CLEANUP_FREE char *failed = format_count(failures);
        fprintf(terminal->stream, "%*s %7s %s (%s %s)", padding, "", rate, failure->words, failed, failure->event);
        padding = widths.failures - (int)strlen(failed);
    }
    fputc('\n', terminal->stream);
}

static char *describe_cache(const struct profile *profile, const struct cache *cache, bool with_line) {
    int shift = cache->size % (1 << 20) == 0 ? 20 : cache->size % (1 << 10) == 0 ? 10 : 0;
    CLEANUP_FREE char *line = with_line ? must_asprintf(" with %" PRIu32 "-byte lines", cache->line) : NULL;
    return must_asprintf("%s %" PRIu64 " %s %" PRIu32 "-way%s", profile_text(profile, cache->name),
                         cache->size >> shift, (const char *[]){"B", "KiB", "MiB"}[shift / 10], cache->ways,
                         line ?: "");
}

char *describe_caches(const struct profile *profile) {
    enum { MOST_SHOWN = 9 };
    bool lines_differ = false;
    array_for_each (cache, &profile->caches)
        lines_differ |= cache->line != profile->caches.items[0].line;
    char *list = NULL;
    size_t shown = 0;
    array_for_each (cache, &profile->caches) {
        CLEANUP_FREE char *text = describe_cache(profile, cache, lines_differ);
        if (!(list && strstr(list, text)) && shown++ < MOST_SHOWN)
            list_add(&list, "%s", text);
    }
    if (list && !lines_differ)
        list_add(&list, "%" PRIu32 "-byte lines", profile->caches.items[0].line);
    return list;
}

bool print_simulation_facts(const struct report *report, const struct terminal *terminal) {
    CLEANUP_FREE char *caches = describe_caches(report->profile);
    if (caches)
        terminal_line(terminal, STYLE_BOLD, "Caches:  ", "%s", caches);
    struct widths widths = {0};
    for (const struct rate_line *line = rate_lines; line < rate_lines + LENGTH_OF(rate_lines); line++) {
        if (!is_shown(report, line))
            continue;
        int attempts = count_width(report, line->event);
        int failures = line->failures[1].event ? count_width(report, line->failures[0].event) : 0;
        widths.attempts = attempts > widths.attempts ? attempts : widths.attempts;
        widths.failures = failures > widths.failures ? failures : widths.failures;
    }
    for (const struct rate_line *line = rate_lines; line < rate_lines + LENGTH_OF(rate_lines); line++)
        if (is_shown(report, line))
            print_rate_line(report, line, widths, terminal);
    return caches || widths.attempts;
}

void report_add_miss_shares(struct report *report) {
    static const char *const names[] = {"L1m", "LLm", "Bm"};
    event_id event;
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (profile_find_event(report->profile, names[i], &event) && event != report->event)
            array_push(&report->beside, event);
    report->only_shares_beside = true;
}
