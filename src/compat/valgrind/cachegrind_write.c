#include "compat/valgrind/cachegrind_write.h"

#include <inttypes.h>

#include "analyse/labels.h"
#include "analyse/sites.h"
#include "base/text.h"

static void write_text(FILE *stream, const char *key, const char *bytes) {
    CLEANUP_FREE char *text = text_printable(*bytes ? bytes : "???");
    fprintf(stream, "%s%s\n", key, text);
}

void cachegrind_write(FILE *stream, const struct profile *profile, const char *command) {
    static const char *const order[] = {"Ir",   "I1mr", "ILmr", "Dr",  "D1mr", "DLmr", "Dw",
                                        "D1mw", "DLmw", "Bc",   "Bcm", "Bi",   "Bim"};
    array_for_each (cache, &profile->caches)
        fprintf(stream, "desc: %s cache:         %" PRIu64 " B, %" PRIu32 " B, %" PRIu32 "-way associative\n",
                profile_text(profile, cache->name), cache->size, cache->line, cache->ways);
    if (!profile->caches.count)
        fputs("desc: No cache was simulated\n", stream);
    write_text(stream, "cmd: ", command);
    fputs("events:", stream);
    event_id events[LENGTH_OF(order)];
    size_t count = 0;
    for (size_t i = 0; i < LENGTH_OF(order); i++) {
        if (profile_find_event(profile, order[i], &events[count])) {
            fprintf(stream, " %s", order[i]);
            count++;
        }
    }
    fputc('\n', stream);

    CLEANUP_SITES struct sites sites;
    sites_init(&sites, profile, SELF_AND_CALLS_BY_LINE);
    int64_t totals[LENGTH_OF(order)] = {0};
    const struct site *previous = NULL;
    array_for_each (site, &sites.rows) {
        if (site->callee != NO_CALLEE)
            continue;
        if (!previous || previous->file != site->file || previous->function != site->function) {
            write_text(stream, "fl=", profile_text(profile, site->file));
            write_text(stream, "fn=", function_name(profile, site->function));
        }
        previous = site;
        fprintf(stream, "%" PRIu32, site->line);
        for (size_t i = 0; i < count; i++) {
            fprintf(stream, " %" PRId64, cost_or_zero(site->costs[events[i]]));
            totals[i] += cost_or_zero(site->costs[events[i]]);
        }
        fputc('\n', stream);
    }
    fputs("summary:", stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, " %" PRId64, totals[i]);
    fputc('\n', stream);
}
