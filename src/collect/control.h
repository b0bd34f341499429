/* How `tacho control` reaches a running collector. Only the run's own user, and root, get an answer. */
#pragma once

#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"

enum control_verb {
    CONTROL_STATUS,
    CONTROL_DUMP,
    CONTROL_ZERO,
    CONTROL_PAUSE,
    CONTROL_RESUME,
    /* From here on they only look, and only at a counted run's first process. Their answers are printable lines. */
    CONTROL_BACKTRACE,
    CONTROL_IDENTITY, /* "PID TOOL COMMAND" */
    CONTROL_STATISTICS,
    CONTROL_TOTALS, /* the events' names, then for each thread its number and costs */
    CONTROL_VERBS,
};

/* Gives a line for the user, which the caller frees, or an error. The label is a dump's, or "". */
typedef struct error *control_handler(void *context, enum control_verb verb, const char *label, char **answer);

struct control_server;

/* Answers under tacho's own pid and under each of these. A name that cannot be had is done without. */
struct control_server *control_server_create(const pid_t *pids, size_t count);
void control_server_destroy(struct control_server *server);

/* Readable when control_server_attend has work. */
int control_server_fd(const struct control_server *server);

/* Never blocks. */
void control_server_attend(struct control_server *server, control_handler *handler, void *context);

MUST_CHECK struct error *control_send(pid_t pid, enum control_verb verb, const char *label, char **answer);

/* The pids under which this user's runs answer, in ascending order. A run has two. */
typedef ARRAY(pid_t) control_pids;
control_pids control_list(void);
