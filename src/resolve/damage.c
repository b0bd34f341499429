#include "resolve/damage.h"

#include "base/memory.h"

void damage_note(struct damage *damage, const char *format, ...) {
    if (damage->count++ > 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    damage->first = must_vasprintf(format, arguments);
    va_end(arguments);
}
