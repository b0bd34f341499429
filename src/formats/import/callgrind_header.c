/* The callgrind format's "KEY: VALUE" lines, which may come anywhere in a file. */
#include <inttypes.h>

#include "base/memory.h"
#include "formats/import/callgrind.h"
#include "formats/import/scan.h"

enum { CALLGRIND_CACHES = 3 };

bool callgrind_recognise(const char *line) {
    static const char *const keys[] = {"version:", "creator:", "pid:",   "thread:",    "part:",   "cmd:",
                                       "desc:",    "events:",  "event:", "positions:", "summary:"};
    line = skip_blanks(line);
    /* A folded stack may start with "pid:12;". */
    for (size_t i = 0; i < LENGTH_OF(keys); i++)
        if (starts_with(line, keys[i]) && line[strlen(keys[i])] != ':' &&
            (is_blank(line[strlen(keys[i])]) || !strchr(line, ';')))
            return true;
    return starts_with(line, "fl=") || starts_with(line, "fn=") || starts_with(line, "ob=") ||
           starts_with(line, "==== NEW PROFILING FILE");
}

void callgrind_header_init(struct callgrind_header *header) {
    *header = (struct callgrind_header){.changed = true, .position_count = 1, .positions = {POSITION_LINE}};
}

void callgrind_header_deinit(struct callgrind_header *header) {
    map_deinit(&header->descriptions);
    map_deinit(&header->parts);
}

static struct error *take_events(struct callgrind_header *header, struct import *import, const char *text) {
    header->event_count = 0;
    uint64_t seen = 0;
    for (; *text; text = skip_blanks(skip_word(text))) {
        CLEANUP_FREE char *name = must_strndup(text, skip_word(text) - text);
        bool is_time =
            header->creator == CREATOR_TACHO &&
            (strcmp(name, EVENT_NAME_CPU) == 0 || strcmp(name, EVENT_NAME_WALL) == 0 || strcmp(name, "sysTime") == 0);
        event_id event = 0;
        TRY(import_event(import, name, is_time ? "nanoseconds" : "count", &event));
        if (seen >> event & 1)
            return bad_word(name, "names two events");
        seen |= UINT64_C(1) << event;
        header->events[header->event_count++] = event;
    }
    return seen ? NULL : error_create("events: names no event");
}

/* "NAME [= FORMULA] [: DESCRIPTION]" */
static struct error *take_event(struct callgrind_header *header, struct import *import, const char *text) {
    const char *colon = strchr(text, ':');
    string_id name = 0;
    TRY(import_string(import, text, strcspn(text, " \t:="), &name));
    if (colon)
        map_set(&header->descriptions, name, profile_string(import->profile, skip_blanks(colon + 1)));
    return NULL;
}

static struct error *take_positions(struct callgrind_header *header, const char *text) {
    static const char *const kinds[] = {"instr", "line", "bb"};
    for (header->position_count = 0; *text; text = skip_blanks(skip_word(text))) {
        size_t kind = 0;
        while (kind < POSITION_KINDS && !(starts_with(text, kinds[kind]) && ends_word(text[strlen(kinds[kind])])))
            kind++;
        if (kind == POSITION_KINDS || header->position_count == POSITION_KINDS)
            return bad_word(text, "is not a position: they are instr, bb and line, once each");
        header->positions[header->position_count++] = kind;
    }
    return header->position_count ? NULL : error_create("positions: names no position");
}

/* It may come before "events:", so it is kept by column until the events are known. */
static struct error *take_claim(const struct callgrind_header *header, struct claim *claim, const char *text) {
    claim->covers_all = true;
    claim->lines++;
    for (event_id event = 0; event < PROFILE_MAX_EVENTS; event++)
        claim->last[event] = ABSENT;
    for (size_t column = 0; *text && column < (header->event_count ?: PROFILE_MAX_EVENTS); column++) {
        const char *word = text;
        bool negative = scan_text(&text, "-");
        uint64_t cost;
        if (!scan_number(&text, &cost) || !ends_word(*text))
            return bad_word(word, "is not a whole number");
        event_id event = header->event_count ? header->events[column] : column;
        /* A claim is only compared, so one out of range is a disagreement and no error. */
        claim->last[event] = (int64_t)(negative ? -cost : cost);
        claim->costs[event] = (int64_t)((uint64_t)claim->costs[event] + (uint64_t)claim->last[event]);
        text = skip_blanks(text);
    }
    return NULL;
}

static struct error *take_id(struct callgrind_header *header, const char *text, uint32_t *id) {
    uint64_t number;
    const char *word = text;
    if (!scan_number(&text, &number) || number > UINT32_MAX)
        return bad_word(word, "is not a number of at most 32 bits");
    *id = number;
    header->changed = true;
    return NULL;
}

/* "D1 cache: 32768 B, 64 B, 8-way associative", which every part repeats. */
static void take_cache(struct profile *profile, const char *text) {
    CLEANUP_FREE char *name = must_strndup(text, skip_word(text) - text);
    uint64_t size, line, ways = 1;
    text = skip_word(text);
    if (!scan_text(&text, " cache:"))
        return;
    text = skip_blanks(text);
    if (!scan_number(&text, &size) || !scan_text(&text, " B, ") || !scan_number(&text, &line) ||
        !scan_text(&text, " B, ") || !(scan_text(&text, "direct-mapped") || scan_number(&text, &ways)))
        return;
    if (profile->caches.count < CALLGRIND_CACHES && (line | ways) <= UINT32_MAX)
        profile_add_cache(profile, (struct cache){size, IMPORT_RUN, profile_string(profile, name), ways, line});
}

static void take_description(struct callgrind_header *header, struct profile *profile, const char *text) {
    if (scan_text(&text, "Trigger: "))
        header->trigger = profile_string(profile, text);
    else if (header->creator == CREATOR_TACHO && scan_text(&text, "Warning: "))
        profile_warn(profile, "%s", text);
    else
        take_cache(profile, text);
}

static enum creator creator_named(const char *text) {
    return starts_with(text, "callgrind-") ? CREATOR_CALLGRIND
           : starts_with(text, "xdebug")   ? CREATOR_XDEBUG
           : starts_with(text, "yappi")    ? CREATOR_YAPPI
           : starts_with(text, "tacho")    ? CREATOR_TACHO
                                           : CREATOR_OTHER;
}

static void take_statement(struct statement *statement, struct profile *profile, const char *key, const char *value) {
    string_id *field = strcmp(key, "creator") == 0  ? &statement->creator
                       : strcmp(key, "pid") == 0    ? &statement->pid
                       : strcmp(key, "part") == 0   ? &statement->part
                       : strcmp(key, "thread") == 0 ? &statement->thread
                                                    : NULL;
    if (field)
        *field = profile_string(profile, value);
    else if (strcmp(key, "desc") == 0 && !starts_with(value, "Option:"))
        array_push(&statement->descriptions, profile_string(profile, value));
}

struct error *callgrind_take_header(struct callgrind_header *header, struct import *import, const char *key,
                                    const char *value) {
    if (import->statement && !header->event_count)
        take_statement(import->statement, import->profile, key, value);
    if (strcmp(key, "events") == 0)
        return take_events(header, import, value);
    if (strcmp(key, "event") == 0)
        return take_event(header, import, value);
    if (strcmp(key, "positions") == 0)
        return take_positions(header, value);
    if (strcmp(key, "summary") == 0)
        return take_claim(header, &header->summary, value);
    if (strcmp(key, "totals") == 0)
        return take_claim(header, &header->totals, value);
    if (strcmp(key, "pid") == 0)
        return take_id(header, value, &header->pid);
    if (strcmp(key, "thread") == 0)
        return take_id(header, value, &header->thread);
    if (strcmp(key, "part") == 0)
        return take_id(header, value, &header->part);
    if (strcmp(key, "version") == 0 && *value != '0' && (*value != '1' || is_digit(value[1])))
        return bad_word(value, "is a version of the callgrind format that tacho does not know; it reads up to 1");
    if (strcmp(key, "creator") == 0)
        header->creator = creator_named(value);
    else if (strcmp(key, "cmd") == 0 && !import_run(import)->command)
        import_run(import)->command = profile_string(import->profile, value);
    else if (strcmp(key, "desc") == 0)
        take_description(header, import->profile, value);
    return NULL;
}

struct section callgrind_section(struct callgrind_header *header, struct import *import) {
    struct profile *profile = import->profile;
    struct section section = {0};
    if (header->pid || header->thread)
        section.thread = import_thread(import, header->pid, header->thread, 0);
    if (header->part)
        section.part = map_get_or_set(&header->parts, header->part, profile->parts.count);
    if (section.part == profile->parts.count)
        profile_add_part(profile, (struct part){IMPORT_RUN, header->part, header->trigger});
    header->changed = false;
    return section;
}

static void check_claim(const struct claim *claim, const char *key, struct import *import) {
    struct profile *profile = import->profile;
    for (event_id event = 0; claim->lines && event < profile->events.count; event++) {
        int64_t sum = 0;
        array_for_each (cost, &profile->self_costs.by_event[event])
            sum += cost_or_zero(*cost);
        if (sum != claim->costs[event]) {
            profile_warn(profile, "the %s line of %s gives %" PRId64 " %s, but its costs add up to %" PRId64, key,
                         import->name, claim->costs[event], profile_text(profile, profile->events.items[event].name),
                         sum);
            return;
        }
    }
}

static void check_end(const struct callgrind_header *header, struct import *import) {
    event_id event;
    bool from_cachegrind = header->creator == CREATOR_OTHER && import_run(import)->command &&
                           !import->profile->calls.count && profile_find_event(import->profile, "Ir", &event);
    /* yappi never ends its last line. */
    if (header->totals.covers_all || import->source.gzip_is_cut || header->creator == CREATOR_YAPPI)
        return;
    if (header->creator == CREATOR_CALLGRIND || header->creator == CREATOR_TACHO)
        import_doubt_end(import, "it does not end with a totals: line");
    else if ((header->creator == CREATOR_XDEBUG || from_cachegrind) && !header->summary.lines)
        import_doubt_end(import, "it has no summary: line");
    else if (import->source.line_is_unended && !header->summary.covers_all)
        import_doubt_end(import, "the line has no line end");
}

/* A run with no dumps has no parts. */
static void drop_only_part(struct profile *profile) {
    if (profile->parts.count != 2 || profile->parts.items[1].number != 1)
        return;
    const char *trigger = profile_text(profile, profile->parts.items[1].label);
    if (*trigger && strcmp(trigger, "Program termination") != 0)
        return;
    array_for_each (self, &profile->selves)
        self->part = 0;
    array_for_each (call, &profile->calls)
        call->part = 0;
    array_for_each (jump, &profile->jumps)
        jump->part = 0;
    array_for_each (total, &profile->totals)
        total->part = 0;
    profile_clear_table(profile, TABLE_PARTS);
}

static void state_total(struct statement *statement, const struct claim *claim) {
    if (statement->has_total || !claim->lines)
        return;
    memcpy(statement->total, claim->last, sizeof statement->total);
    statement->total_count = claim->lines;
    for (event_id event = 0; event < PROFILE_MAX_EVENTS; event++)
        statement->has_total |= cost_or_zero(claim->last[event]) != 0;
}

void callgrind_finish_header(const struct callgrind_header *header, struct import *import) {
    struct profile *profile = import->profile;
    array_for_each (event, &profile->events) {
        string_id description = map_get(&header->descriptions, event->name);
        event->description = description == MAP_MISSING ? 0 : description;
    }
    for (process_id process = 1; process < profile->processes.count; process++)
        profile->processes.items[process].command = import_run(import)->command;
    drop_only_part(profile);
    check_end(header, import);
    check_claim(&header->summary, "summary:", import);
    check_claim(&header->totals, "totals:", import);
    if (import->statement) {
        import->statement->is_made = true;
        state_total(import->statement, &header->summary);
        state_total(import->statement, &header->totals);
    }
}
