/* Small files of /proc/PID/task/TID. A thread may end at any moment, so each of these can fail. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"

/* Half of ulimit -n stays free for files that are open only for a moment. */
bool can_keep_descriptor(int fd);

int procfs_open(pid_t pid, pid_t tid, const char *name);

/* Each returns the length, or -1 with errno set. The text ends with a NUL. */
ssize_t procfs_reread(int fd, char *text, size_t size);
ssize_t procfs_read(pid_t pid, pid_t tid, const char *name, char *text, size_t size);

/* A number from the status file, such as "Tgid"; 0 if there is none. */
uint64_t procfs_status_field(pid_t tid, const char *field, int base);

/* The first two are the values of SIG_DFL and SIG_IGN. */
enum disposition { SIGNAL_DEFAULT, SIGNAL_IGNORED, SIGNAL_CAUGHT };
enum disposition procfs_disposition(pid_t tid, int signal);

/* Beyond any that it shares with tacho. */
bool procfs_has_own_seccomp_filter(pid_t tid);

/* The thread's id in its own pid namespace. */
pid_t procfs_own_tid(pid_t tid);

/* R, S, D, T, t or Z; 0 if the thread is gone. */
char procfs_state(pid_t pid, pid_t tid);

/* With spaces between the words; empty if the process is gone. The caller frees it. */
char *procfs_command_line(pid_t pid);

typedef ARRAY(pid_t) pid_list;
pid_list procfs_threads(pid_t pid);

/* The processes that this thread has started. A kernel without CONFIG_PROC_CHILDREN shows none. */
void procfs_add_children(pid_t tid, pid_list *pids);

/* A number under /proc/sys. */
long procfs_setting(const char *name, long otherwise);
