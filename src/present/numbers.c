#include "present/numbers.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

char *format_count(int64_t count) {
    if (count == ABSENT)
        return must_strdup("-");
    char digits[sizeof "9223372036854775807"];
    int length = snprintf(digits, sizeof digits, "%lld", llabs(count));
    char *text = must_calloc(2, sizeof digits);
    char *end = stpcpy(text, count < 0 ? "-" : "");
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return text;
}

static char *format_quotient(int64_t dividend, int64_t divisor, const char *unit) {
    if (dividend == ABSENT)
        return format_count(dividend);
    __int128 thousandths = ((__int128)llabs(dividend) * 1000 + divisor / 2) / divisor;
    CLEANUP_FREE char *whole = format_count((int64_t)(thousandths / 1000));
    return must_asprintf("%s%s.%03d%s", dividend < 0 ? "-" : "", whole, (int)(thousandths % 1000), unit);
}

static bool is_time(const struct profile *profile, event_id event) {
    return strcmp(profile_text(profile, profile->events.items[event].unit), "nanoseconds") == 0;
}

char *format_cost(const struct profile *profile, event_id event, int64_t cost) {
    const struct event *kind = &profile->events.items[event];
    if (is_time(profile, event))
        return format_quotient(cost, (int64_t)kind->scale * SECOND, " s");
    return kind->scale == 1 ? format_count(cost) : format_quotient(cost, kind->scale, "");
}

char *format_seconds(int64_t nanoseconds) {
    return format_quotient(nanoseconds, SECOND, " s");
}

char *format_cost_per_call(const struct profile *profile, event_id event, int64_t cost, int64_t calls) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double each = (double)cost / profile->events.items[event].scale / (double)calls;
    if (!is_time(profile, event))
        return must_asprintf("%.3f", each);
    size_t unit = 0;
    for (; each >= 999.5 && unit + 1 < LENGTH_OF(units); unit++)
        each /= 1000;
    return must_asprintf("%.*f %s", each < 9.995 ? 2 : each < 99.95 ? 1 : 0, each, units[unit]);
}

char *format_bytes(int64_t bytes) {
    static const char prefixes[] = "KMGTPE";
    if (bytes < 1024)
        return bytes == ABSENT ? format_count(bytes) : must_asprintf("%" PRId64 " B", bytes);
    double size = (double)bytes / 1024;
    size_t prefix = 0;
    for (; size >= 1024; prefix++)
        size /= 1024;
    return must_asprintf("%.1f %ciB", size, prefixes[prefix]);
}

char *format_percent(int64_t cost, int64_t total) {
    if (cost == ABSENT || total == 0)
        return must_strdup("-");
    return must_asprintf("%.1f%%", 100 * (double)cost / (double)total);
}

char *format_bar(int64_t cost, int64_t total) {
    static const char full[] = "||||||||||";
    double share = total > 0 && cost > 0 ? (double)cost / (double)total : 0;
    return must_strndup(full, (size_t)((share < 1 ? share : 1) * (double)strlen(full) + 0.5));
}
