#include "present/numbers.h"

#include <inttypes.h>
#include <string.h>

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

char *format_cost(const struct profile *profile, event_id event, int64_t cost) {
    const struct event *kind = &profile->events.items[event];
    bool time = strcmp(profile_text(profile, kind->unit), "nanoseconds") == 0;
    if (cost == ABSENT || (!time && kind->scale == 1))
        return format_count(cost);
    const __int128 nanoseconds_per_second = 1000000000;
    __int128 divisor = kind->scale * (time ? nanoseconds_per_second : 1);
    __int128 thousandths = ((__int128)llabs(cost) * 1000 + divisor / 2) / divisor;
    CLEANUP_FREE char *whole = format_count((int64_t)(thousandths / 1000));
    return must_asprintf("%s%s.%03d%s", cost < 0 ? "-" : "", whole, (int)(thousandths % 1000), time ? " s" : "");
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
