/* Reading the callgrind format's lines of costs, and the calls and jumps that they belong to. */
#include "formats/import/callgrind.h"

#include <inttypes.h>

#include "formats/import/cycles.h"
#include "formats/import/scan.h"

/* What the next cost line is the cost of. */
enum subject { SUBJECT_SELF, SUBJECT_CALL, SUBJECT_JUMP, SUBJECT_CONDITIONAL_JUMP };

struct position {
    uint64_t of[POSITION_KINDS];
};

struct callgrind {
    struct import *import;
    struct callgrind_header header;
    struct callgrind_names names;
    struct graph_rows rows;
    struct position position; /* what relative ones start from */
    enum subject subject;
    struct location target;
    int64_t count; /* of calls, or of jumps taken */
    int64_t executed;
};

static void callgrind_deinit(struct callgrind *reader) {
    callgrind_header_deinit(&reader->header);
    callgrind_names_deinit(&reader->names);
    graph_rows_deinit(&reader->rows);
}

/* Positions that the line leaves out stay as they are. */
static inline __attribute__((always_inline)) struct error *
parse_position(const struct callgrind *reader, const char **cursor, struct position *position) {
    const char *text = *cursor;
    for (size_t column = 0; column < reader->header.position_count && *text; column++) {
        uint64_t *value = &position->of[reader->header.positions[column]];
        const char *word = text;
        char sign = *text;
        uint64_t number = 0;
        text += sign == '+' || sign == '-' || sign == '*';
        if ((sign != '*' && !scan_number(&text, &number)) || !ends_word(*text))
            return bad_word(word, "is not a line number or an address");
        *value = sign == '-' ? *value - number : is_digit(sign) ? number : *value + number;
        text = skip_blanks(text);
    }
    *cursor = text;
    return NULL;
}

/* Some writers give line -1 to code with no source. */
static struct location location_at(const struct position *position, function_id function, string_id file) {
    uint64_t line = position->of[POSITION_LINE];
    return (struct location){position->of[POSITION_ADDRESS], function, file, line > UINT32_MAX ? 0 : line, 0};
}

/* Costs that the line leaves out are 0, unless the file is read as stated. */
static inline __attribute__((always_inline)) struct error *add_costs(const struct callgrind *reader, const char *text,
                                                                     struct cost_columns *costs, size_t row) {
    for (size_t column = 0; column < reader->header.event_count; column++) {
        if (!*text && reader->import->statement)
            break;
        const char *word = text;
        bool negative = *text == '-';
        uint64_t cost = 0;
        if (*text) {
            /* Early versions of cachegrind write a dot for 0. */
            text += negative || *text == '.';
            if ((*word != '.' && !scan_number(&text, &cost)) || !ends_word(*text) || cost > PROFILE_MAX_SUM)
                return bad_word(word, "is not a cost: a whole number of at most 2^60");
            text = skip_blanks(text);
        }
        TRY(import_add_cost(costs, reader->header.events[column], row, negative ? -(int64_t)cost : (int64_t)cost));
    }
    return *text ? bad_word(text, "is one cost more than there are events") : NULL;
}

static struct error *add_edge(struct callgrind *reader, const struct location *site, const char *costs) {
    struct profile *profile = reader->import->profile;
    enum subject subject = reader->subject;
    reader->subject = SUBJECT_SELF;
    if (subject == SUBJECT_CALL) {
        /* As stated, an open call must not share a row with counted ones. */
        if (reader->import->statement && !reader->count)
            reader->target = (struct location){0};
        size_t row = graph_call_row(&reader->rows, site, &reader->target);
        TRY(import_add(&profile->calls.items[row].count, reader->count));
        return add_costs(reader, costs, &profile->call_costs, row);
    }
    size_t row = graph_jump_row(&reader->rows, site, &reader->target, subject == SUBJECT_CONDITIONAL_JUMP);
    TRY(import_add(&profile->jumps.items[row].taken, reader->count));
    TRY(import_add(&profile->jumps.items[row].executed, reader->executed));
    return *costs ? add_costs(reader, costs, &profile->self_costs, graph_self_row(&reader->rows, site)) : NULL;
}

/* Settles whose costs come next. */
static inline struct error *begin_costs(struct callgrind *reader) {
    struct callgrind_names *names = &reader->names;
    if (!reader->header.event_count)
        return error_create("costs come before the events: line");
    if (reader->header.changed)
        reader->rows.section = callgrind_section(&reader->header, reader->import);
    if (names->function == NOT_GIVEN)
        names->function = callgrind_function(names, reader->import->profile, reader->header.creator, names->current);
    reader->header.summary.covers_all = reader->header.totals.covers_all = false;
    return NULL;
}

/* tacho's own export states each function's inclusive costs in a comment. */
static struct error *take_comment(struct callgrind *reader, const char *text) {
    if (reader->header.creator != CREATOR_TACHO || !scan_text(&text, "# inclusive: "))
        return NULL;
    TRY(begin_costs(reader));
    struct profile *profile = reader->import->profile;
    struct function_total total = {reader->rows.section.thread, reader->rows.section.part, reader->names.function};
    return add_costs(reader, text, &profile->total_costs, array_push(&profile->totals, total));
}

/* Up to 18 digits, which cannot pass the limit on costs, and then a space or the end of the line. Otherwise NULL. */
static inline const char *scan_plain_number(const char *text, uint64_t *number) {
    const char *start = text;
    uint64_t value = 0;
    for (unsigned digit; (digit = (unsigned char)*text - '0') < 10; text++)
        value = value * 10 + digit;
    *number = value;
    return (size_t)(text - start - 1) < 18 && (*text == ' ' || *text == '\n') ? text : NULL;
}

/* Returns the line's end, or NULL if it is not in the form that callgrind writes nearly all lines in. */
static inline const char *scan_plain_line(const struct callgrind_header *header, const char *text,
                                          struct position *position, uint64_t *costs) {
    for (size_t column = 0; column < header->position_count; column++, text++) {
        uint64_t *value = &position->of[header->positions[column]];
        char sign = *text;
        bool is_relative = sign == '+' || sign == '-';
        uint64_t number = 0;
        text = sign == '*' ? text + 1 : scan_plain_number(text + is_relative, &number);
        if (!text || *text != ' ')
            return NULL;
        *value = (is_relative || sign == '*' ? *value : 0) + (sign == '-' ? -number : number);
    }
    for (size_t column = 0; column < header->event_count; column++) {
        costs[column] = (uint64_t)ABSENT;
        if (column && *text == '\n')
            continue;
        text = scan_plain_number(text + (column > 0), &costs[column]);
        if (!text)
            return NULL;
    }
    return *text == '\n' ? text : NULL;
}

/* Most of a file is runs of self costs. They are taken straight from the buffer, up to the first line that needs more
 * care, or that the buffer cuts. */
static struct error *take_plain_lines(struct callgrind *reader) {
    struct source *source = &reader->import->source;
    struct cost_columns *columns = &reader->import->profile->self_costs;
    const struct callgrind_header *header = &reader->header;
    uint64_t costs[PROFILE_MAX_EVENTS] = {0};
    struct position position = reader->position;
    for (const char *end; (end = scan_plain_line(header, source->buffer.items + source->position, &position, costs));) {
        source->position = end + 1 - source->buffer.items;
        source->line_number++;
        reader->position = position;
        struct location location = location_at(&position, reader->names.function, reader->names.line_file);
        size_t row = graph_self_row(&reader->rows, &location);
        for (size_t column = 0; column < header->event_count; column++)
            if ((int64_t)costs[column] != ABSENT || !reader->import->statement)
                TRY(import_add_cost(columns, header->events[column], row, cost_or_zero((int64_t)costs[column])));
    }
    return NULL;
}

static struct error *take_costs(struct callgrind *reader, const char *text) {
    struct profile *profile = reader->import->profile;
    const struct callgrind_names *names = &reader->names;
    TRY(begin_costs(reader));

    /* Callgrind itself counts relative positions from the last self cost, and not from a call's or a jump's site. */
    struct position aside;
    struct position *position = &reader->position;
    if (reader->subject != SUBJECT_SELF && reader->header.creator == CREATOR_CALLGRIND) {
        aside = *position;
        position = &aside;
    }
    TRY(parse_position(reader, &text, position));
    struct location location = location_at(position, names->function, names->line_file);
    if (reader->subject != SUBJECT_SELF)
        return add_edge(reader, &location, text);
    return add_costs(reader, text, &profile->self_costs, graph_self_row(&reader->rows, &location));
}

static struct error *parse_count(const char **cursor, int64_t *count) {
    const char *word = *cursor = skip_blanks(*cursor);
    uint64_t number;
    if (!scan_number(cursor, &number) || number > PROFILE_MAX_SUM || (!ends_word(**cursor) && **cursor != '/'))
        return bad_word(word, "is not a count: a whole number of at most 2^60");
    *count = (int64_t)number;
    return NULL;
}

/* What `given` leaves out is as at the site. Xdebug writes a spare number after the position. */
static struct error *aim(struct callgrind *reader, enum subject subject, const char *text, struct function_key *given) {
    struct callgrind_names *names = &reader->names;
    struct position position = reader->position;
    text = skip_blanks(text);
    TRY(parse_position(reader, &text, &position));
    struct function_key key = {given->name, given->file == NOT_GIVEN ? names->line_file : given->file,
                               given->object == NOT_GIVEN ? names->current.object : given->object};
    function_id function = callgrind_function(names, reader->import->profile, reader->header.creator,
                                              given->name == NOT_GIVEN ? names->current : key);
    reader->target = location_at(&position, function, key.file);
    reader->subject = subject;
    given->file = given->object = NOT_GIVEN;
    return NULL;
}

static struct error *take_call(struct callgrind *reader, const char *text) {
    if (reader->names.callee.name == NOT_GIVEN)
        return error_create("calls= has no cfn= before it");
    TRY(parse_count(&text, &reader->count));
    return aim(reader, SUBJECT_CALL, text, &reader->names.callee);
}

/* Callgrind writes a conditional jump's counts as TAKEN/EXECUTED, and the format's manual as EXECUTED TAKEN. */
static struct error *take_jump(struct callgrind *reader, enum subject subject, const char *text) {
    TRY(parse_count(&text, &reader->count));
    reader->executed = reader->count;
    if (subject == SUBJECT_CONDITIONAL_JUMP) {
        bool taken_first = scan_text(&text, "/");
        TRY(parse_count(&text, taken_first ? &reader->executed : &reader->count));
    }
    TRY(aim(reader, subject, text, &reader->names.jump_target));
    reader->names.jump_target.name = NOT_GIVEN;
    return NULL;
}

static struct error *take_keyed_line(struct callgrind *reader, char *key) {
    char *end = key;
    while ((*end | ' ') >= 'a' && (*end | ' ') <= 'z')
        end++;
    char separator = *end;
    if (end == key || (separator != '=' && separator != ':'))
        return bad_word(key, "starts no line of the callgrind format");
    if (reader->subject != SUBJECT_SELF)
        return error_create("the call or jump before this line has no line of costs");
    *end = '\0';
    const char *value = end + 1;
    if (separator == ':')
        return callgrind_take_header(&reader->header, reader->import, key, skip_blanks(value));
    if (strcmp(key, "calls") == 0)
        return take_call(reader, value);
    if (*key == 'j' && strcmp(key, "jump") == 0)
        return take_jump(reader, SUBJECT_JUMP, value);
    if (*key == 'j' && strcmp(key, "jcnd") == 0)
        return take_jump(reader, SUBJECT_CONDITIONAL_JUMP, value);
    struct import *import = reader->import;
    TRY(callgrind_take_name(&reader->names, import, key, value));
    if (import->statement && strcmp(key, "fn") == 0)
        array_push(&import->statement->headings,
                   callgrind_function(&reader->names, import->profile, reader->header.creator, reader->names.current));
    return NULL;
}

static struct error *take_line(void *reader, char *line) {
    while (is_blank(*line))
        line++;
    if (is_digit(*line) || *line == '+' || *line == '-' || *line == '*')
        return take_costs(reader, line) ?: take_plain_lines(reader);
    if (*line == '#')
        return take_comment(reader, line);
    /* Xdebug puts a rule of equals signs between the runs that it appends to one file. */
    return !*line || starts_with(line, "====") ? NULL : take_keyed_line(reader, line);
}

struct error *callgrind_read(struct import *import) {
    CLEANUP(callgrind_deinit) struct callgrind reader = {.import = import, .rows.profile = import->profile};
    callgrind_header_init(&reader.header);
    callgrind_names_init(&reader.names);
    TRY(import_lines(import, take_line, &reader));
    if (!reader.header.event_count)
        return error_create("is cut short: it ends at line %" PRIu64 " with no events: line",
                            import->source.line_number);
    if (reader.subject != SUBJECT_SELF)
        import_doubt_end(import, "its last call or jump has no line of costs");
    /* What follows adds costs up, and must not overflow. */
    TRY(profile_validate_sums(import->profile));
    callgrind_finish_header(&reader.header, import);
    if (import->statement)
        return NULL;
    callgrind_match_callees(&reader.names, import->profile);
    /* The stated totals of a cut file would pass what is left of its costs. */
    if (!reader.header.totals.covers_all || reader.header.creator != CREATOR_TACHO)
        profile_clear_table(import->profile, TABLE_TOTALS);
    if (!import->profile->totals.count)
        add_function_totals(import->profile, import->name);
    return NULL;
}
