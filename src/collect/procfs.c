#include "collect/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "base/memory.h"

bool can_keep_descriptor(int fd) {
    return fd < getdtablesize() / 2;
}

int procfs_open(pid_t pid, pid_t tid, const char *name) {
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/task/%d/%s", pid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

ssize_t procfs_reread(int fd, char *text, size_t size) {
    ssize_t length = fd < 0 ? -1 : pread(fd, text, size - 1, 0);
    text[length < 0 ? 0 : length] = '\0';
    return length;
}

ssize_t procfs_read(pid_t pid, pid_t tid, const char *name, char *text, size_t size) {
    CLEANUP_CLOSE int fd = procfs_open(pid, tid, name);
    return procfs_reread(fd, text, size);
}

/* What follows the field's colon, for the caller to free; or NULL. The file has no bound: it lists the user's groups.
 */
static char *read_status_field(pid_t tid, const char *field) {
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/task/%d/status", tid, tid);
    CLEANUP_FCLOSE FILE *status = fopen(path, "re");
    CLEANUP_FREE char *line = NULL;
    size_t length = strlen(field);
    for (size_t capacity = 0; status && getline(&line, &capacity, status) > 0;)
        if (strncmp(line, field, length) == 0 && line[length] == ':')
            return must_strdup(line + length + 1);
    return NULL;
}

uint64_t procfs_status_field(pid_t tid, const char *field, int base) {
    CLEANUP_FREE char *text = read_status_field(tid, field);
    return text ? strtoull(text, NULL, base) : 0;
}

/* The stat file costs a fraction of the status file, but has only the first 31 signals. */
static void read_standard_actions(pid_t tid, uint64_t *ignored, uint64_t *caught) {
    enum { NAME_FIELD = 2, SIGIGNORE_FIELD = 33 };
    char text[1024];
    procfs_read(tid, tid, "stat", text, sizeof text);
    char *at = strrchr(text, ')');
    for (int field = NAME_FIELD; at && field < SIGIGNORE_FIELD; field++)
        at = strchr(at + 1, ' ');
    *ignored = at ? strtoull(at, &at, 10) : 0;
    *caught = at ? strtoull(at, NULL, 10) : 0;
}

enum disposition procfs_disposition(pid_t tid, int signal) {
    enum { STANDARD_SIGNALS = 31 };
    uint64_t ignored, caught;
    if (signal <= STANDARD_SIGNALS) {
        read_standard_actions(tid, &ignored, &caught);
    } else {
        ignored = procfs_status_field(tid, "SigIgn", 16);
        caught = procfs_status_field(tid, "SigCgt", 16);
    }
    return caught >> (signal - 1) & 1 ? SIGNAL_CAUGHT : ignored >> (signal - 1) & 1 ? SIGNAL_IGNORED : SIGNAL_DEFAULT;
}

bool procfs_has_own_seccomp_filter(pid_t tid) {
    uint64_t mode = procfs_status_field(tid, "Seccomp", 10);
    return mode &&
           (mode != procfs_status_field(getpid(), "Seccomp", 10) ||
            procfs_status_field(tid, "Seccomp_filters", 10) > procfs_status_field(getpid(), "Seccomp_filters", 10));
}

pid_t procfs_own_tid(pid_t tid) {
    CLEANUP_FREE char *text = read_status_field(tid, "NSpid");
    for (char *at = text; at && *at == '\t';)
        tid = (pid_t)strtol(at, &at, 10);
    return tid;
}

char procfs_state(pid_t pid, pid_t tid) {
    char text[128];
    procfs_read(pid, tid, "stat", text, sizeof text);
    const char *name_end = strrchr(text, ')');
    return name_end && name_end[1] ? name_end[2] : '\0';
}

char *procfs_command_line(pid_t pid) {
    char text[1024];
    ssize_t length = procfs_read(pid, pid, "cmdline", text, sizeof text);
    while (length > 0 && !text[length - 1])
        length--;
    for (ssize_t i = 0; i < length; i++)
        text[i] = text[i] ?: ' ';
    return must_strdup(text);
}

pid_list procfs_threads(pid_t pid) {
    pid_list threads = {0};
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return threads;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            array_push(&threads, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    return threads;
}

void procfs_add_children(pid_t tid, pid_list *pids) {
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/task/%d/children", tid, tid);
    CLEANUP_FCLOSE FILE *children = fopen(path, "re");
    CLEANUP_FREE char *word = NULL;
    for (size_t capacity = 0; children && getdelim(&word, &capacity, ' ', children) > 0;)
        array_push(pids, (pid_t)strtol(word, NULL, 10));
}

long procfs_setting(const char *name, long otherwise) {
    char text[32];
    CLEANUP_FREE char *path = must_asprintf("/proc/sys/%s", name);
    CLEANUP_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return procfs_reread(fd, text, sizeof text) > 0 ? strtol(text, NULL, 10) : otherwise;
}
