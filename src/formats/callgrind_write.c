/* Writing the callgrind format, as KCachegrind and callgrind_annotate read it: one part, summed over all threads.
 * The two disagree about relative positions after a call, so there they are always absolute. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "analyse/labels.h"
#include "analyse/sites.h"
#include "base/memory.h"
#include "base/text.h"
#include "formats/write.h"

/* Each kind of name is numbered on its own. */
enum name_kind { OBJECT_NAMES, FILE_NAMES, FUNCTION_NAMES, NAME_KINDS };

struct writer {
    struct export_job *job;
    const struct profile *profile;
    const struct callgrind_layout *layout;
    FILE *stream;
    struct flat flat;
    struct labels labels;
    struct sites sites;
    ARRAY(bool) introduced[NAME_KINDS];
    ARRAY(bool) started; /* by function */
    string_id file;      /* the one that lines now belong to */
};

static void writer_deinit(struct writer *writer) {
    flat_deinit(&writer->flat);
    labels_deinit(&writer->labels);
    sites_deinit(&writer->sites);
    array_deinit(&writer->started);
    for (size_t kind = 0; kind < NAME_KINDS; kind++)
        array_deinit(&writer->introduced[kind]);
}

static void write_text_line(const struct writer *writer, const char *before, const char *bytes) {
    CLEANUP_FREE char *text = text_printable(bytes);
    /* Readers skip leading spaces, and would take a name of nothing else for a reference. */
    bool spaced = *text == ' ';
    fprintf(writer->stream, "%s%s%s\n", before, spaced ? "\\x20" : "", text + spaced);
}

/* A name that could be read as a number always goes with one. */
static void write_name(struct writer *writer, const char *key, enum name_kind kind, uint32_t id, const char *name,
                       const char *qualifier) {
    bool is_numbered = !writer->layout->spells_names || (*name == '(' && isdigit((unsigned char)name[1]));
    fprintf(writer->stream, "%s=", key);
    if (is_numbered)
        fprintf(writer->stream, "(%" PRIu32 ")", id + 1);
    if (writer->introduced[kind].items[id]) {
        fputc('\n', writer->stream);
        return;
    }
    writer->introduced[kind].items[id] = is_numbered;
    CLEANUP_FREE char *label = must_asprintf("%s%s", *name ? name : "???", qualifier);
    write_text_line(writer, is_numbered ? " " : "", label);
}

static void write_file(struct writer *writer, const char *key, string_id file) {
    write_name(writer, key, FILE_NAMES, file, profile_text(writer->profile, file), "");
}

/* A context follows the name directly, and so needs no qualifier that only repeats it. */
static void write_function_name(struct writer *writer, const char *key, function_id id) {
    const char *context = profile_text(writer->profile, writer->profile->functions.items[id].context);
    const char *qualifier = label_qualifier(&writer->labels, id);
    CLEANUP_FREE char *ending =
        *context == '\'' ? must_asprintf("%s%s", context, strstr(qualifier, context) ? "" : qualifier) : NULL;
    write_name(writer, key, FUNCTION_NAMES, id, function_name(writer->profile, id), ending ?: qualifier);
}

static void write_function(struct writer *writer, function_id id, bool as_callee) {
    const struct profile *profile = writer->profile;
    const struct function *function = &profile->functions.items[id];
    string_id object = profile->objects.items[function->object].path;
    write_name(writer, as_callee ? "cob" : "ob", OBJECT_NAMES, object, profile_text(profile, object), "");
    write_file(writer, as_callee ? "cfi" : "fl", function->file);
    write_function_name(writer, as_callee ? "cfn" : "fn", id);
}

/* NULL stands for zeros. */
static void write_costs(const struct writer *writer, const int64_t *costs) {
    array_for_each (event, &writer->job->events)
        fprintf(writer->stream, " %" PRId64, costs ? cost_or_zero(costs[*event]) : 0);
    fputc('\n', writer->stream);
}

static void write_position(const struct writer *writer, uint64_t address, uint32_t line) {
    if (!writer->layout->omits_addresses)
        fprintf(writer->stream, "0x%" PRIx64 "%s", address, writer->layout->omits_lines ? "" : " ");
    if (!writer->layout->omits_lines)
        fprintf(writer->stream, "%" PRIu32, line);
}

static void write_step(const struct writer *writer, int64_t step, const char *after) {
    if (step)
        fprintf(writer->stream, "%+" PRId64 "%s", step, after);
    else
        fprintf(writer->stream, "*%s", after);
}

static void write_cost_line(const struct writer *writer, uint64_t address, uint32_t line, const int64_t *costs) {
    write_position(writer, address, line);
    write_costs(writer, costs);
}

static void write_relative_cost_line(const struct writer *writer, const struct site *site,
                                     const struct site *previous) {
    if (!writer->layout->omits_addresses)
        write_step(writer, (int64_t)(site->address - previous->address), writer->layout->omits_lines ? "" : " ");
    if (!writer->layout->omits_lines)
        write_step(writer, (int64_t)site->line - previous->line, "");
    write_costs(writer, site->costs);
}

static bool has_cost(const struct writer *writer, const struct site *site) {
    array_for_each (event, &writer->job->events)
        if (cost_or_zero(site->costs[*event]))
            return true;
    return false;
}

static void write_call(struct writer *writer, const struct site *site) {
    const struct function *callee = &writer->profile->functions.items[site->callee];
    write_function(writer, site->callee, true);
    /* After "calls=0", callgrind_annotate takes the call's cost for the caller's own. */
    fprintf(writer->stream, "calls=%" PRId64 " ", site->calls > 0 ? site->calls : 1);
    write_position(writer, callee->address, callee->line);
    fputc('\n', writer->stream);
    write_cost_line(writer, site->address, site->line, site->costs);
}

static int compare_function_to_row(const void *function, const void *row) {
    return COMPARE(*(const function_id *)function, ((const struct flat_row *)row)->function);
}

/* Where there is recursion, calls do not determine inclusive costs. tacho reads this comment, and others skip it. */
static void write_inclusive(const struct writer *writer, function_id id) {
    const struct flat *flat = &writer->flat;
    const struct flat_row *row =
        flat->rows.count ? bsearch(&id, flat->rows.items, flat->rows.count, sizeof *row, compare_function_to_row)
                         : NULL;
    if (row) {
        fputs("# inclusive:", writer->stream);
        write_costs(writer, row->inclusive);
    }
}

/* callgrind_annotate prints Perl warnings for a function's file if no line of it has a self cost, and leaves out calls
 * from a line that has none. So a line of zeros goes wherever one would be missing. */
static void start_function(struct writer *writer, function_id id, bool needs_zeros) {
    const struct function *function = &writer->profile->functions.items[id];
    fputc('\n', writer->stream);
    write_function(writer, id, false);
    if (!writer->started.items[id])
        write_inclusive(writer, id);
    writer->file = function->file;
    writer->started.items[id] = true;
    if (needs_zeros)
        write_cost_line(writer, function->address, function->line, NULL);
}

static void enter_file(struct writer *writer, string_id file, string_id own_file) {
    if (file != writer->file)
        write_file(writer, file == own_file ? "fe" : "fi", file);
    writer->file = file;
}

/* `previous` is the function's last written site, or NULL. */
static void write_site(struct writer *writer, const struct site *site, const struct site *previous) {
    string_id own_file = writer->profile->functions.items[site->function].file;
    string_id file = site->file ?: own_file;
    if (!previous)
        start_function(writer, site->function, file != own_file);
    enter_file(writer, file, own_file);
    if (site->callee == NO_CALLEE) {
        if (writer->layout->has_relative_positions && previous && previous->callee == NO_CALLEE &&
            previous->file == site->file)
            write_relative_cost_line(writer, site, previous);
        else
            write_cost_line(writer, site->address, site->line, site->costs);
        return;
    }
    if (!previous || previous->file != site->file || previous->line != site->line)
        write_cost_line(writer, site->address, site->line, NULL);
    write_call(writer, site);
}

static bool is_written(const struct writer *writer, const struct site *site) {
    return site->calls > 0 || has_cost(writer, site);
}

static void write_body(struct writer *writer) {
    const bool *started = writer->started.items;
    const struct site *previous = NULL;
    array_for_each (site, &writer->sites.rows) {
        if (is_written(writer, site) && !ferror(writer->stream)) {
            write_site(writer, site, started[site->function] ? previous : NULL);
            previous = site;
        }
    }
    array_for_each (site, &writer->sites.rows)
        if (site->callee != NO_CALLEE && is_written(writer, site) && !started[site->callee])
            start_function(writer, site->callee, true);
}

static int compare_jumps(const void *left_jump, const void *right_jump, void *locations) {
    const struct jump *left = left_jump;
    const struct jump *right = right_jump;
    const struct location *places = locations;
    int order = COMPARE(places[left->site].function, places[right->site].function);
    order = order ?: COMPARE(left->site, right->site) ?: COMPARE(left->target, right->target);
    return order ?: COMPARE(left->conditional, right->conditional);
}

/* Readers take "jcnd=TAKEN/EXECUTED", as callgrind writes it, and not the form in the format's manual. */
static void write_jump(struct writer *writer, const struct jump *jump) {
    const struct profile *profile = writer->profile;
    const struct location *site = &profile->locations.items[jump->site];
    const struct location *target = &profile->locations.items[jump->target];
    string_id own_file = profile->functions.items[site->function].file;
    string_id target_file = target->file ?: profile->functions.items[target->function].file;
    enter_file(writer, site->file ?: own_file, own_file);
    if (target_file != writer->file)
        write_file(writer, "jfi", target_file);
    if (target->function != site->function)
        write_function_name(writer, "jfn", target->function);
    if (jump->conditional)
        fprintf(writer->stream, "jcnd=%" PRId64 "/", cost_or_zero(jump->taken));
    else
        fputs("jump=", writer->stream);
    fprintf(writer->stream, "%" PRId64 " ", cost_or_zero(jump->executed));
    write_position(writer, target->address, target->line);
    fputc('\n', writer->stream);
    write_position(writer, site->address, site->line);
    fputc('\n', writer->stream);
}

/* Their targets are started first, since "jfn=" cannot name an object. */
static void write_jumps(struct writer *writer) {
    const struct profile *profile = writer->profile;
    struct location *locations = profile->locations.items;
    CLEANUP_ARRAY ARRAY(struct jump) jumps = {0};
    array_for_each (jump, &profile->jumps) {
        array_push(&jumps, *jump);
        if (!writer->started.items[locations[jump->target].function])
            start_function(writer, locations[jump->target].function, true);
    }
    if (jumps.count)
        qsort_r(jumps.items, jumps.count, sizeof *jumps.items, compare_jumps, locations);
    for (size_t i = 0; i < jumps.count;) {
        struct jump sum = jumps.items[i];
        function_id function = locations[sum.site].function;
        if (!i || function != locations[jumps.items[i - 1].site].function)
            start_function(writer, function, !writer->started.items[function]);
        while (++i < jumps.count && compare_jumps(&sum, &jumps.items[i], locations) == 0) {
            sum.executed = cost_add(sum.executed, jumps.items[i].executed);
            sum.taken = cost_add(sum.taken, jumps.items[i].taken);
        }
        write_jump(writer, &sum);
    }
}

/* An event's name must be one word that starts with a letter. */
static void write_event_name(const struct writer *writer, event_id event) {
    const char *name = profile_text(writer->profile, writer->profile->events.items[event].name);
    fputs(isalpha((unsigned char)*name) ? " " : " E", writer->stream);
    for (; *name; name++)
        fputc(isalnum((unsigned char)*name) ? *name : '_', writer->stream);
}

/* A sum of runs is described by the first that has caches. */
static void write_caches(const struct writer *writer) {
    const struct profile *profile = writer->profile;
    array_for_each (cache, &profile->caches) {
        CLEANUP_FREE char *ways =
            cache->ways == 1 ? must_strdup("direct-mapped") : must_asprintf("%" PRIu32 "-way associative", cache->ways);
        CLEANUP_FREE char *text = must_asprintf("%s cache: %" PRIu64 " B, %" PRIu32 " B, %s",
                                                profile_text(profile, cache->name), cache->size, cache->line, ways);
        if (cache->run == profile->caches.items[0].run)
            write_text_line(writer, "desc: ", text);
    }
}

static void write_file_header(const struct writer *writer) {
    const struct profile *profile = writer->profile;
    fputs("# callgrind format\nversion: 1\ncreator: tacho " TACHO_VERSION "\n", writer->stream);
    if (profile->processes.count > 1)
        fprintf(writer->stream, "pid: %" PRIu32 "\n", profile->processes.items[1].pid);
    if (writer->layout->command)
        write_text_line(writer, "cmd:  ", writer->layout->command);
    else if (profile->runs.count > 1 && profile->runs.items[1].command)
        write_text_line(writer, "cmd: ", profile_text(profile, profile->runs.items[1].command));
}

/* callgrind_annotate stops reading the header at "events:". */
static void write_header(const struct writer *writer) {
    const struct profile *profile = writer->profile;
    const struct callgrind_layout *layout = writer->layout;
    if (layout->continues_file)
        fputc('\n', writer->stream);
    else
        write_file_header(writer);
    fprintf(writer->stream, "part: %" PRIu32 "\n", layout->part ?: 1);
    if (layout->thread)
        fprintf(writer->stream, "thread: %" PRIu32 "\n", layout->thread);
    write_caches(writer);
    if (layout->trigger)
        write_text_line(writer, "desc: Trigger: ", layout->trigger);
    array_for_each (warning, &profile->warnings)
        write_text_line(writer, "desc: Warning: ", profile_text(profile, warning->text));
    array_for_each (note, &writer->job->notes)
        write_text_line(writer, "desc: Warning: ", *note);
    fprintf(writer->stream, "positions:%s%s\n", layout->omits_addresses ? "" : " instr",
            layout->omits_lines ? "" : " line");
    array_for_each (event, &writer->job->events) {
        string_id description = profile->events.items[*event].description;
        if (description) {
            fputs("event:", writer->stream);
            write_event_name(writer, *event);
            write_text_line(writer, " : ", profile_text(profile, description));
        }
    }
    fputs("events:", writer->stream);
    array_for_each (event, &writer->job->events)
        write_event_name(writer, *event);
    fputs("\nsummary:", writer->stream);
    write_costs(writer, writer->flat.totals);
}

/* Refuses what the format cannot hold at all, and notes what it holds only roughly. */
static struct error *check_limits(struct writer *writer) {
    const struct profile *profile = writer->profile;
    array_for_each (id, &writer->job->events) {
        const struct event *event = &profile->events.items[*id];
        const char *name = profile_text(profile, event->name);
        array_for_each (site, &writer->sites.rows)
            if (cost_or_zero(site->costs[*id]) < 0)
                return error_create("event %s has negative costs, which the callgrind format cannot hold", name);
    }
    export_note_scales(writer->job);
    size_t uncounted = 0;
    array_for_each (site, &writer->sites.rows)
        uncounted += site->callee != NO_CALLEE && site->calls <= 0 && has_cost(writer, site);
    if (uncounted && !profile->calls.count)
        export_note(writer->job, "samples do not count calls, so every call site is written as one call");
    else if (uncounted)
        export_note(writer->job, "call sites with a cost but no counted call are written as one call each (%zu in all)",
                    uncounted);
    return NULL;
}

struct error *callgrind_write(struct export_job *job) {
    const struct profile *profile = job->profile;
    CLEANUP(writer_deinit)
    struct writer writer = {.job = job, .profile = profile, .layout = &job->layout, .stream = job->stream};
    flat_init(&writer.flat, profile);
    labels_init(&writer.labels, profile, &writer.flat, UNIQUE_IN_SOURCE_FILE);
    sites_init(&writer.sites, profile, job->layout.omits_addresses ? SELF_AND_CALLS_BY_LINE : SELF_AND_CALLS);
    array_resize(&writer.introduced[OBJECT_NAMES], profile->strings.entries.count);
    array_resize(&writer.introduced[FILE_NAMES], profile->strings.entries.count);
    array_resize(&writer.introduced[FUNCTION_NAMES], profile->functions.count);
    array_resize(&writer.started, profile->functions.count);
    TRY(check_limits(&writer));

    write_header(&writer);
    export_note_dropped(job, KEEPS_CALL_COUNTS | KEEPS_JUMPS | KEEPS_LINES);
    write_body(&writer);
    write_jumps(&writer);
    fputs("\ntotals:", writer.stream);
    write_costs(&writer, writer.flat.totals);
    return NULL;
}
