#include "compat/callgrind_annotate/book.h"

#include <string.h>

#include "analyse/labels.h"
#include "analyse/sites.h"
#include "base/memory.h"

/* A book while it is being written. */
struct clerk {
    struct book *book;
    char *folder;                /* the current one, with a slash at its end */
    struct map rows[2];          /* by function and file; the second is for paths that are kept whole */
    ARRAY(uint32_t) line_caller; /* by entry in `lines`: one more than the first row that calls from it */
    struct labels namesakes;     /* kept apart, since their inclusive costs can overlap */
    bool has_open_calls;
};

static void clerk_deinit(struct clerk *clerk) {
    free(clerk->folder);
    labels_deinit(&clerk->namesakes);
    map_deinit(&clerk->rows[0]);
    map_deinit(&clerk->rows[1]);
    array_deinit(&clerk->line_caller);
}

static void accounts_deinit(struct accounts *accounts) {
    map_deinit(&accounts->entries);
    array_deinit(&accounts->keys);
    array_deinit(&accounts->figures);
}

void book_deinit(struct book *book) {
    interner_deinit(&book->files);
    interner_deinit(&book->labels);
    array_deinit(&book->rows);
    accounts_deinit(&book->functions);
    accounts_deinit(&book->calls);
    accounts_deinit(&book->lines);
    accounts_deinit(&book->line_calls);
    array_deinit(&book->doubts);
}

static uint32_t open_account(struct accounts *accounts, uint32_t first, uint32_t second) {
    uint64_t key = map_pair_key(first, second);
    uint32_t entry = map_get_or_set(&accounts->entries, key, accounts->keys.count);
    if (entry == accounts->keys.count) {
        array_push(&accounts->keys, key);
        for (size_t figure = 0; figure <= accounts->events; figure++)
            array_push(&accounts->figures, ABSENT);
    }
    return entry;
}

static void charge(struct accounts *accounts, uint32_t entry, const int64_t *costs, int64_t calls) {
    int64_t *sums = account_costs(accounts, entry);
    for (event_id event = 0; event < accounts->events; event++)
        sums[event] = cost_add(sums[event], costs[event]);
    sums[accounts->events] = cost_add(sums[accounts->events], calls);
}

static uint32_t find_row(struct clerk *clerk, function_id function, string_id file, bool keeps_folder) {
    struct book *book = clerk->book;
    const struct profile *profile = book->profile;
    uint32_t row = map_get(&clerk->rows[keeps_folder], map_pair_key(function, file));
    if (row != MAP_MISSING)
        return row;
    const char *path = file ? profile_text(profile, file) : BOOK_UNKNOWN;
    if (!keeps_folder && strncmp(path, clerk->folder, strlen(clerk->folder)) == 0)
        path += strlen(clerk->folder);
    string_id context = profile->functions.items[function].context;
    const char *suffix = context || !clerk->namesakes.qualifiers.count ? profile_text(profile, context)
                                                                       : label_qualifier(&clerk->namesakes, function);
    CLEANUP_FREE char *text = must_asprintf("%s:%s%s", path, function_name(profile, function), suffix);
    uint32_t label = interner_add(&book->labels, text, strlen(text));
    row = open_account(&book->functions, interner_add(&book->files, path, strlen(path)), label);
    if (row == book->rows.count)
        array_push(&book->rows, (struct book_row){.label = interner_text(&book->labels, label)});
    map_set(&clerk->rows[keeps_folder], map_pair_key(function, file), row);
    return row;
}

/* The row for a function's own file. Where objects share one, it names the last. */
static uint32_t own_row(struct clerk *clerk, function_id id) {
    const struct function *function = &clerk->book->profile->functions.items[id];
    uint32_t index = find_row(clerk, id, function->file, false);
    struct book_row *row = &clerk->book->rows.items[index];
    row->object = function->object;
    row->is_own_file = row->is_listed = true;
    return index;
}

static uint32_t row_of_site(struct clerk *clerk, const struct site *site) {
    uint32_t index = find_row(clerk, site->function, site->file, false);
    struct book_row *row = &clerk->book->rows.items[index];
    if (!row->is_own_file)
        row->object = clerk->book->profile->functions.items[site->function].object;
    row->is_listed = true;
    return index;
}

static uint32_t line_of_site(struct book *book, uint32_t row, const struct site *site) {
    return open_account(&book->lines, account_first(&book->functions, row), site->line);
}

static void book_self(struct clerk *clerk, const struct site *site) {
    struct book *book = clerk->book;
    uint32_t row = row_of_site(clerk, site);
    charge(&book->functions, row, site->costs, ABSENT);
    charge(&book->lines, line_of_site(book, row, site), site->costs, 0);
}

static void book_call(struct clerk *clerk, const struct site *site, uint32_t callee) {
    struct book *book = clerk->book;
    uint32_t caller = row_of_site(clerk, site);
    charge(&book->calls, open_account(&book->calls, caller, callee), site->costs, site->calls);
    uint32_t line = line_of_site(book, caller, site);
    /* A line that only calls is seldom sampled itself. */
    if (!book->statement->is_made)
        account_costs(&book->lines, line)[book->lines.events] = 0;
    array_resize(&clerk->line_caller, book->lines.keys.count);
    uint32_t *first = &clerk->line_caller.items[line];
    *first = *first ?: caller + 1;
    /* Where functions share a line, as f and f'2 do, callgrind_annotate shows the calls of the first alone. */
    if (*first == caller + 1 || !book->statement->is_made)
        charge(&book->line_calls, open_account(&book->line_calls, line, callee), site->costs, site->calls);
}

static struct site site_of_fact(const struct profile *profile, location_id id, const struct cost_columns *columns,
                                size_t row, int64_t *costs) {
    const struct location *location = &profile->locations.items[id];
    for (event_id event = 0; event < profile->events.count; event++)
        costs[event] = cost_at(columns, event, row);
    return (struct site){
        .function = location->function, .file = location->file, .line = location->line, .costs = costs};
}

/* The facts are taken in the file's order, on which the result depends. */
static void book_callgrind_file(struct clerk *clerk) {
    const struct profile *profile = clerk->book->profile;
    array_for_each (function, &clerk->book->statement->headings)
        own_row(clerk, *function);
    int64_t costs[PROFILE_MAX_EVENTS] = {0};
    for (size_t row = 0; row < profile->selves.count; row++) {
        struct site site = site_of_fact(profile, profile->selves.items[row].location, &profile->self_costs, row, costs);
        book_self(clerk, &site);
    }
    for (size_t row = 0; row < profile->calls.count; row++) {
        const struct call *call = &profile->calls.items[row];
        const struct location *target = &profile->locations.items[call->target];
        struct site site = site_of_fact(profile, call->site, &profile->call_costs, row, costs);
        site.calls = call->count;
        clerk->has_open_calls |= !call->count;
        /* callgrind_annotate leaves the current folder in the path of a callee in another file. */
        if (call->count)
            book_call(clerk, &site, find_row(clerk, target->function, target->file, target->file != site.file));
        else
            book_self(clerk, &site);
    }
}

static void book_sites(struct clerk *clerk, const struct flat *flat) {
    const struct profile *profile = clerk->book->profile;
    labels_init(&clerk->namesakes, profile, flat, UNIQUE_IN_SOURCE_FILE);
    CLEANUP_SITES struct sites sites;
    sites_init(&sites, profile, SELF_AND_CALLS);
    array_for_each (site, &sites.rows) {
        own_row(clerk, site->function);
        site->file = site->file ?: profile->functions.items[site->function].file;
        if (site->callee == NO_CALLEE)
            book_self(clerk, site);
        else
            book_call(clerk, site, own_row(clerk, site->callee));
    }
}

static void clear_row(struct book *book, uint32_t row) {
    for (event_id event = 0; event < book->functions.events; event++)
        account_costs(&book->functions, row)[event] = ABSENT;
    book->rows.items[row].is_listed = true;
}

static void add_calls_made(struct book *book) {
    for (uint32_t call = 0; call < book->calls.keys.count; call++)
        charge(&book->functions, account_first(&book->calls, call), account_costs(&book->calls, call), ABSENT);
}

/* A row that is called costs the sum of the calls to it, recursive ones too. */
static void take_calls_received(struct book *book) {
    for (uint32_t call = 0; call < book->calls.keys.count; call++)
        clear_row(book, account_second(&book->calls, call));
    for (uint32_t call = 0; call < book->calls.keys.count; call++)
        charge(&book->functions, account_second(&book->calls, call), account_costs(&book->calls, call), ABSENT);
}

static void take_true_inclusive(struct clerk *clerk, const struct flat *flat) {
    array_for_each (row, &flat->rows)
        clear_row(clerk->book, own_row(clerk, row->function));
    array_for_each (row, &flat->rows)
        charge(&clerk->book->functions, own_row(clerk, row->function), row->inclusive, ABSENT);
}

static void settle_stated_total(struct book *book, bool inclusive) {
    const struct statement *statement = book->statement;
    book->total_is_calculated = !statement->has_total;
    for (event_id event = 0; event < book->functions.events; event++) {
        book->total[event] = statement->has_total ? statement->total[event] : ABSENT;
        for (uint32_t row = 0; !statement->has_total && row < book->rows.count; row++)
            book->total[event] = cost_add(book->total[event], account_costs(&book->functions, row)[event]);
    }
    if (statement->has_total && statement->total_count > 1)
        array_push(&book->doubts, "the rows sum all parts of the file, but the total is the last part's");
    if (!statement->has_total && inclusive && book->calls.keys.count)
        array_push(&book->doubts, "the file states no total, so the total is the sum of the inclusive costs");
}

void book_init(struct book *book, const struct profile *profile, const struct statement *statement,
               const struct flat *flat, bool inclusive) {
    *book = (struct book){.profile = profile, .statement = statement};
    book->functions.events = book->calls.events = book->lines.events = book->line_calls.events = profile->events.count;
    CLEANUP_FREE char *folder = get_current_dir_name();
    CLEANUP(clerk_deinit) struct clerk clerk = {.book = book, .folder = must_asprintf("%s/", folder ?: ".")};
    if (statement->is_made)
        book_callgrind_file(&clerk);
    else
        book_sites(&clerk, flat);
    if (inclusive)
        add_calls_made(book);
    if (!statement->is_made) {
        if (inclusive)
            take_true_inclusive(&clerk, flat);
        memcpy(book->total, flat->totals, sizeof book->total);
        return;
    }
    if (inclusive)
        take_calls_received(book);
    settle_stated_total(book, inclusive);
    if (clerk.has_open_calls)
        array_push(&book->doubts, "calls that began before a part did are shown as their caller's own cost");
}
