#include "formats/import/perf_line.h"

#include "base/clock.h"
#include "formats/import/scan.h"
#include "profile/profile.h"

/* A command has at most 15 bytes, so the fields after it start within a few words. */
enum { MAX_COMMAND_WORDS = 8 };
enum { ADDRESS_DIGITS = 16 };

static bool finish_word(const char **cursor, const char *end) {
    if (!ends_word(*end))
        return false;
    *cursor = skip_blanks(end);
    return true;
}

/* perf prints -1 for a task that it does not know. */
static bool scan_task(const char **cursor, uint32_t *id) {
    uint64_t number = 0;
    if (!scan_text(cursor, "-1") && (!scan_digits(cursor, 10, &number) || number > UINT32_MAX))
        return false;
    *id = number;
    return true;
}

static bool scan_tasks(const char **cursor, struct perf_heading *heading) {
    const char *text = *cursor;
    if (!scan_task(&text, &heading->tid))
        return false;
    if (scan_text(&text, "/")) {
        heading->pid = heading->tid;
        if (!scan_task(&text, &heading->tid))
            return false;
    }
    return finish_word(cursor, text);
}

static bool scan_cpu(const char **cursor) {
    const char *text = *cursor;
    uint32_t cpu;
    return scan_text(&text, "[") && (scan_text(&text, "-01") || scan_task(&text, &cpu)) && scan_text(&text, "]") &&
           finish_word(cursor, text);
}

/* With `-F +misc`, letters say which mode the processor was in. */
static bool scan_mode(const char **cursor) {
    size_t length = strspn(*cursor, "KUHGgMESp");
    return length && finish_word(cursor, *cursor + length);
}

static bool scan_time(const char **cursor, int64_t *time) {
    const char *text = *cursor;
    uint64_t seconds;
    if (!scan_digits(&text, 10, &seconds) || seconds > UINT32_MAX || !scan_text(&text, "."))
        return false;
    int64_t nanoseconds = (int64_t)seconds * SECOND;
    for (int64_t weight = SECOND / 10; is_digit(*text); weight /= 10)
        nanoseconds += weight * (*text++ - '0');
    if (!scan_text(&text, ":") || !finish_word(cursor, text))
        return false;
    *time = nanoseconds;
    return true;
}

static bool scan_event(const char **cursor, struct span *event) {
    const char *end = skip_word(*cursor);
    if (end - *cursor < 2 || end[-1] != ':' || (is_digit(**cursor) && memchr(*cursor, '.', end - *cursor)))
        return false;
    *event = (struct span){*cursor, end - 1 - *cursor};
    return finish_word(cursor, end);
}

static bool parse_fields(const char *text, bool needs_time, struct perf_heading *heading) {
    *heading = (struct perf_heading){.time = ABSENT, .period = ABSENT};
    if (!scan_tasks(&text, heading))
        return false;
    scan_cpu(&text);
    scan_mode(&text);
    if (scan_time(&text, &heading->time) != needs_time)
        return false;
    heading->rest = text;
    uint64_t period = 0;
    const char *digits = text;
    bool has_period = scan_digits(&digits, 10, &period) && finish_word(&text, digits);
    bool has_event = scan_event(&text, &heading->event);
    /* With no event after it, a number that is not last on the line is a frame's address. */
    if (has_period && (has_event || !*text))
        heading->period = period > INT64_MAX ? INT64_MAX : (int64_t)period;
    if (has_event || !*text)
        heading->rest = text;
    return needs_time || has_event;
}

/* A command may hold blanks and numbers, so each word in turn is tried as the first field. */
static bool find_fields(const char *command, bool needs_time, struct perf_heading *heading) {
    const char *end = command;
    for (int words = 0; words <= MAX_COMMAND_WORDS && *end; words++) {
        if (parse_fields(skip_blanks(end), needs_time, heading)) {
            heading->command = (struct span){command, end - command};
            return true;
        }
        end = skip_word(skip_blanks(end));
    }
    return false;
}

bool perf_parse_heading(const char *line, struct perf_heading *heading) {
    line = skip_blanks(line);
    return find_fields(line, true, heading) || find_fields(line, false, heading);
}

/* The parenthesis that opens a last "(OBJECT)", or NULL. Symbols and paths both may hold parentheses. */
static const char *find_object(const char *start, const char *end) {
    if (end == start || end[-1] != ')')
        return NULL;
    size_t depth = 0;
    while (end-- > start) {
        depth += *end == ')';
        if (*end == '(' && --depth == 0)
            return is_blank(end[-1]) ? end : NULL;
    }
    return NULL;
}

static const char *without_offset(const char *start, const char *end) {
    const char *plus = memrchr(start, '+', end - start);
    const char *text = plus;
    uint64_t offset;
    return plus && scan_text(&text, "+0x") && scan_digits(&text, 16, &offset) && text == end ? plus : end;
}

/* No symbol starts with a digit, and the kernel's addresses have all sixteen. */
static bool is_address(const char *word) {
    const char *end = word;
    uint64_t address;
    return scan_digits(&end, 16, &address) && ends_word(*end) && (is_digit(*word) || end - word == ADDRESS_DIGITS);
}

static const char *const later_fields[] = {" ABI:", " ilen: ", " insn: "};

bool perf_is_end_of_sample(const char *line) {
    for (size_t i = 0; i < LENGTH_OF(later_fields); i++)
        if (starts_with(line, later_fields[i]))
            return true;
    return false;
}

/* In a sample with no stack, the later fields follow the frame. The text follows a blank, and may start with them. */
static const char *find_end_of_frame(const char *text) {
    const char *end = strchr(text, '\0');
    if (end == text || end[-1] == ')')
        return end;
    for (size_t i = 0; i < LENGTH_OF(later_fields); i++)
        end = (const char *)memmem(text - 1, end - text + 1, later_fields[i], strlen(later_fields[i])) ?: end;
    while (end > text && is_blank(end[-1]))
        end--;
    return end < text ? text : end;
}

bool perf_parse_frame(const char *line, struct perf_frame *frame) {
    *frame = (struct perf_frame){.object = {"", 0}};
    const char *text = skip_blanks(line);
    if (!scan_digits(&text, 16, &frame->address) || !finish_word(&text, text))
        return false;
    /* In a heading, the data's address or a period with no event may come before the code's. */
    while (is_address(text) && scan_digits(&text, 16, &frame->address))
        text = skip_blanks(text);
    const char *end = find_end_of_frame(text);
    const char *object = find_object(text, end);
    if (object) {
        frame->inlined = starts_with(object, "(inlined)");
        if (!frame->inlined && !starts_with(object, "([unknown])"))
            frame->object = (struct span){object + 1, end - object - 2};
        for (end = object; end > text && is_blank(end[-1]);)
            end--;
    }
    frame->symbol = (struct span){text, without_offset(text, end) - text};
    return true;
}
