#include "cli/pager.h"

#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "cli/output.h"

/* A shell's statuses for a command that cannot run or is not found. */
enum { CANNOT_RUN = 126, NOT_FOUND = 127 };

static const char *pager_command(void) {
    return getenv("PAGER") ?: "less";
}

struct error *pager_open(struct pager *pager, bool wanted) {
    struct output output;
    TRY(output_open(&output, NULL));
    *pager = (struct pager){.terminal = terminal_of(output.stream)};
    struct winsize size;
    if (wanted && *pager_command() && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0 &&
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        pager->height = size.ws_row;
    if (pager->height)
        pager->terminal.stream = allocated(open_memstream(&pager->text, &pager->length));
    return NULL;
}

static bool fits(const struct pager *pager) {
    size_t lines = 0;
    for (size_t i = 0; i < pager->length; i++)
        lines += pager->text[i] == '\n';
    return lines < pager->height;
}

/* Returns whether there was a pager to run. */
static bool page(const struct pager *pager) {
    setenv("LESS", "FRX", false);              /* let colour through, and leave the text on the screen */
    FILE *pipe = popen(pager_command(), "we"); // NOLINT(cert-env33-c): PAGER is the user's own shell command
    if (!pipe)
        return false;
    /* Ctrl-C is the pager's: were this process to end, the shell would share the terminal with it. */
    signal(SIGINT, SIG_IGN);
    fputs(pager->text, pipe);
    int status = pclose(pipe);
    return !WIFEXITED(status) || (WEXITSTATUS(status) != CANNOT_RUN && WEXITSTATUS(status) != NOT_FOUND);
}

struct error *pager_close(struct pager *pager) {
    if (pager->height) {
        if (fclose(pager->terminal.stream) != 0)
            out_of_memory();
        if (fits(pager) || !page(pager))
            fputs(pager->text, stdout);
        free(pager->text);
    }
    return output_finish_stdout();
}
