#include "cli/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>

#include "base/memory.h"
#include "cli/messages.h"
#include "cli/output.h"

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

struct error *browser_create_file(char **path) {
    const char *named = setting("TMPDIR") ?: P_tmpdir;
    CLEANUP_FREE char *folder = realpath(named, NULL);
    CLEANUP_FREE char *name = folder ? must_asprintf("%s/tacho-XXXXXX.html", folder) : NULL;
    CLEANUP_CLOSE int fd = name ? mkstemps(name, strlen(".html")) : -1;
    if (fd < 0)
        return error_from_errno(errno, "cannot write in %s", named);
    *path = TAKE(name);
    return NULL;
}

/* The browser may outlive the terminal, and must not hold open a pipe that someone reads tacho's output from. */
static int start_detached(const char *program, const char *path) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    sigset_t every_signal;
    sigfillset(&every_signal);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &every_signal);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    char *const words[] = {(char *)program, (char *)path, NULL};
    int errnum = posix_spawnp(NULL, program, &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return errnum;
}

struct error *browser_show(const char *path) {
    puts(path);
    if (setting("DISPLAY") || setting("WAYLAND_DISPLAY")) {
        int errnum = start_detached("xdg-open", path);
        if (errnum)
            print_message("cannot run xdg-open: %s; open the page in a browser", strerror(errnum));
    } else {
        print_message("there is no display: copy the page to a machine with a browser");
    }
    return output_finish_stdout();
}
