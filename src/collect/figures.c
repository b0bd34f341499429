#include "collect/figures.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

enum { KIB = 1024 };

/* A line that starts with `key` has a number after it. */
struct keyed_figure {
    const char *key; /* NULL ends a table */
    enum figure figure;
    int64_t scale;
};

static void read_keyed_figures(FILE *stream, const struct keyed_figure *table, struct figures *figures) {
    CLEANUP_FREE char *line = NULL;
    size_t capacity = 0;
    while (stream && getline(&line, &capacity, stream) > 0)
        for (const struct keyed_figure *row = table; row->key; row++)
            if (strncmp(line, row->key, strlen(row->key)) == 0)
                figures->of[row->figure] = strtoll(line + strlen(row->key), NULL, 10) * row->scale;
}

static int64_t time_of_ticks(int64_t ticks) {
    return ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

static void parse_numbers(char *text, int64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        numbers[i] = strtoll(text, &text, 10);
}

void read_machine_figures(struct figures *figures) {
    static const struct keyed_figure table[] = {
        {"ctxt ", FIGURE_MACHINE_SWITCHES, 1},
        {"intr ", FIGURE_MACHINE_INTERRUPTS, 1},
        {0},
    };
    figures->of[FIGURE_REAL_TIME] = monotonic_now();

    CLEANUP_FCLOSE FILE *stream = fopen("/proc/stat", "re");
    char line[512];
    if (!stream || !fgets(line, sizeof line, stream))
        return;
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STOLEN, COLUMNS };
    int64_t ticks[COLUMNS];
    parse_numbers(line + strcspn(line, " "), ticks, COLUMNS);
    figures->of[FIGURE_MACHINE_USER_TIME] = time_of_ticks(ticks[USER] + ticks[NICE]);
    figures->of[FIGURE_MACHINE_SYSTEM_TIME] = time_of_ticks(ticks[SYSTEM] + ticks[IRQ] + ticks[SOFT_IRQ]);
    figures->of[FIGURE_MACHINE_IDLE_TIME] = time_of_ticks(ticks[IDLE]);
    figures->of[FIGURE_MACHINE_IO_WAIT_TIME] = time_of_ticks(ticks[IO_WAIT]);
    figures->of[FIGURE_MACHINE_STOLEN_TIME] = time_of_ticks(ticks[STOLEN]);
    read_keyed_figures(stream, table, figures);
}

bool read_cpu_figures(pid_t pid, struct figures *figures, struct lineage *lineage) {
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/stat", pid);
    CLEANUP_FCLOSE FILE *stream = fopen(path, "re");
    char text[1024] = "";
    if (!stream || !fread(text, 1, sizeof text - 1, stream))
        return false;
    /* The name may hold any character, so the fields start after the last parenthesis. */
    char *name_end = strrchr(text, ')');
    if (!name_end)
        return false;
    enum { PARENT, FLAGS = 5, MINOR, CHILD_MINOR, MAJOR, CHILD_MAJOR, USER, SYSTEM, CHILD_USER, CHILD_SYSTEM, FIELDS };
    enum { PF_FORKNOEXEC = 0x40 };
    int64_t fields[FIELDS];
    parse_numbers(name_end + strlen(") S"), fields, FIELDS);
    *lineage = (struct lineage){(pid_t)fields[PARENT], fields[FLAGS] & PF_FORKNOEXEC};
    figures->of[FIGURE_USER_TIME] = time_of_ticks(fields[USER] + fields[CHILD_USER]);
    figures->of[FIGURE_SYSTEM_TIME] = time_of_ticks(fields[SYSTEM] + fields[CHILD_SYSTEM]);
    figures->of[FIGURE_MAJOR_FAULTS] = fields[MAJOR] + fields[CHILD_MAJOR];
    figures->of[FIGURE_MINOR_FAULTS] = fields[MINOR] + fields[CHILD_MINOR];
    return true;
}

void read_io_figures(pid_t pid, struct figures *figures) {
    static const struct keyed_figure table[] = {
        {"rchar:", FIGURE_BYTES_READ, 1},
        {"wchar:", FIGURE_BYTES_WRITTEN, 1},
        {"syscr:", FIGURE_READ_CALLS, 1},
        {"syscw:", FIGURE_WRITE_CALLS, 1},
        {"read_bytes:", FIGURE_STORAGE_READ, 1},
        {"write_bytes:", FIGURE_STORAGE_WRITTEN, 1},
        {0},
    };
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/io", pid);
    CLEANUP_FCLOSE FILE *stream = fopen(path, "re");
    read_keyed_figures(stream, table, figures);
}

void read_thread_figures(pid_t pid, pid_t tid, struct figures *figures) {
    static const struct keyed_figure table[] = {
        {"VmPeak:", FIGURE_PEAK_VIRTUAL, KIB},
        {"VmHWM:", FIGURE_PEAK_RESIDENT, KIB},
        {"voluntary_ctxt_switches:", FIGURE_VOLUNTARY_SWITCHES, 1},
        {"nonvoluntary_ctxt_switches:", FIGURE_FORCED_SWITCHES, 1},
        {0},
    };
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/task/%d/status", pid, tid);
    CLEANUP_FCLOSE FILE *stream = fopen(path, "re");
    read_keyed_figures(stream, table, figures);
}
