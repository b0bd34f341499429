#include "present/terminal.h"

#include <string.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

enum { USUAL_WIDTH = 80 };

struct terminal terminal_of(FILE *stream) {
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return (struct terminal){.stream = stream};
    bool colour = !*(getenv("NO_COLOR") ?: "") && strcmp(getenv("TERM") ?: "", "dumb") != 0;
    return (struct terminal){.stream = stream, .width = size.ws_col ?: USUAL_WIDTH, .colour = colour};
}

void terminal_write(const struct terminal *terminal, enum style style, const char *printable) {
    static const char *const codes[] = {
        [STYLE_BOLD] = "1", [STYLE_DIM] = "2", [STYLE_WARNING] = "1;33", [STYLE_BAR] = "36"};
    if (terminal->colour && style != STYLE_PLAIN && *printable)
        fprintf(terminal->stream, "\033[%sm%s\033[0m", codes[style], printable);
    else
        fputs(printable, terminal->stream);
}

void terminal_line(const struct terminal *terminal, enum style style, const char *prefix, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    CLEANUP_FREE char *text = must_vasprintf(format, arguments);
    va_end(arguments);
    CLEANUP_FREE char *printable = text_printable(text);
    terminal_write(terminal, style, prefix);
    fprintf(terminal->stream, "%s\n", printable);
}
