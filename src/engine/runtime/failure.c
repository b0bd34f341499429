#include "engine/runtime/failure.h"

#include "engine/channel.h"
#include "engine/counters.h"
#include "engine/runtime/format.h"
#include "engine/runtime/linux.h"

enum { STATUS_OWN_FAILURE = 125 };

void engine_fail(int error, const char *format, ...) {
    char text[ENGINE_TEXT_SIZE], line[ENGINE_TEXT_SIZE + 16];
    va_list arguments;
    va_start(arguments, format);
    format_list(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!channel_tell(ENGINE_FAILURE, error, "%s", text))
        LINUX(SYS_write, 2, line, format_text(line, sizeof line, "tacho: %s\n", text));
    for (;;)
        LINUX(SYS_exit_group, STATUS_OWN_FAILURE);
}

void engine_fail_full(const char *contents) {
    engine_fail(0, "the engine has no room for more %s%s", contents,
                counters_capacity() < ENGINE_FULL_CAPACITY ? "; raise ulimit -v, -d or -f" : "");
}
