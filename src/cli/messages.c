#include "cli/messages.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"

void print_message(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    CLEANUP_FREE char *message = must_vasprintf(format, arguments);
    va_end(arguments);
    CLEANUP_FREE char *printable = text_printable(message);
    fprintf(stderr, "tacho: %s\n", printable);
}

void print_error(struct error *error) {
    print_message("%s", error->message);
    error_destroy(error);
}

int exit_status_of(struct error *error) {
    if (!error)
        return EXIT_SUCCESS;
    print_error(error);
    return EXIT_BAD_INPUT;
}
