#include "resolve/perf_map.h"

#include <ctype.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"

/* What later entries have left of one. */
struct piece {
    uint64_t start, end;
    struct plain_symbol symbol;
    char name[];
};

struct perf_map {
    char *path;
    uid_t process_owner;
    time_t process_start;
    struct stat last_read;
    off_t position; /* after the last whole line */
    void *pieces;   /* a search tree */
};

/* In a container, the process knows itself by the last of its ids. */
static pid_t own_pid_of(pid_t pid) {
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/status", pid);
    CLEANUP_FCLOSE FILE *file = fopen(path, "re");
    CLEANUP_FREE char *line = NULL;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;)
        if (strncmp(line, "NSpid:\t", strlen("NSpid:\t")) == 0)
            return (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
    return pid;
}

/* By the wall clock, rounded down, or 0 if the process has gone. */
static time_t start_of(pid_t pid) {
    enum { FIELDS_FROM_NAME_TO_START = 20 };
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/stat", pid);
    CLEANUP_FCLOSE FILE *file = fopen(path, "re");
    CLEANUP_FREE char *text = NULL;
    const char *field = file && getdelim(&text, &(size_t){0}, '\0', file) > 0 ? strrchr(text, ')') : NULL;
    for (int skipped = 0; field && skipped < FIELDS_FROM_NAME_TO_START; skipped++)
        field = strchr(field + 1, ' ');
    if (!field)
        return 0;
    /* Files are stamped by the coarse clock. */
    struct timespec now, since_boot;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    int64_t age = nanoseconds_of(since_boot) - strtoll(field, NULL, 10) * (SECOND / sysconf(_SC_CLK_TCK));
    return (nanoseconds_of(now) - age - 10 * MILLISECOND) / SECOND;
}

struct perf_map *perf_map_create(pid_t pid) {
    struct perf_map *map = must_calloc(1, sizeof *map);
    CLEANUP_FREE char *process = must_asprintf("/proc/%d", pid);
    CLEANUP_FREE char *folder = must_asprintf("/proc/%d/root/tmp", pid);
    struct stat status;
    struct stat ours;
    map->process_owner = stat(process, &status) == 0 ? status.st_uid : geteuid();
    /* One that has gone already was started by us. */
    map->process_start = start_of(pid) ?: start_of(getpid());
    /* Our own way to the folder outlasts the process. */
    bool is_elsewhere = stat(folder, &status) == 0 && stat("/tmp", &ours) == 0 &&
                        (status.st_dev != ours.st_dev || status.st_ino != ours.st_ino);
    map->path = must_asprintf("%s/perf-%d.map", is_elsewhere ? folder : "/tmp", own_pid_of(pid));
    return map;
}

void perf_map_destroy(struct perf_map *map) {
    tdestroy(map->pieces, free);
    free(map->path);
    free(map);
}

/* Pieces that overlap are equal. */
static int compare_pieces(const void *left_item, const void *right_item) {
    const struct piece *left = left_item;
    const struct piece *right = right_item;
    return left->end <= right->start ? -1 : left->start >= right->end;
}

static struct piece *find_overlap(const struct perf_map *map, uint64_t start, uint64_t end) {
    struct piece **found = tfind(&(struct piece){.start = start, .end = end}, &map->pieces, compare_pieces);
    return found ? *found : NULL;
}

static void insert(struct perf_map *map, uint64_t start, uint64_t end, struct plain_symbol symbol) {
    if (start >= end)
        return;
    size_t size = strlen(symbol.name) + 1;
    struct piece *piece = must_malloc(sizeof *piece + size);
    *piece = (struct piece){.start = start, .end = end, .symbol = symbol};
    piece->symbol.name = memcpy(piece->name, symbol.name, size);
    allocated(tsearch(piece, &map->pieces, compare_pieces));
}

static bool parse_number(char **text, uint64_t *number) {
    if (!isxdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, text, 16);
    size_t blanks = strspn(*text, " \t");
    *text += blanks;
    return blanks > 0;
}

static void add_line(struct perf_map *map, char *line) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    line[strcspn(line, "\r\n")] = '\0';
    line += strspn(line, " \t");
    struct plain_symbol symbol = {0};
    if (!parse_number(&line, &symbol.start) || !parse_number(&line, &symbol.size) || !*line)
        return;
    symbol.name = line;
    uint64_t end = symbol.start + symbol.size;
    for (struct piece *old; end > symbol.start && (old = find_overlap(map, symbol.start, end)); free(old)) {
        tdelete(old, &map->pieces, compare_pieces);
        insert(map, old->start, symbol.start, old->symbol);
        insert(map, end, old->end, old->symbol);
    }
    insert(map, symbol.start, end, symbol);
}

void perf_map_update(struct perf_map *map) {
    CLEANUP_CLOSE int fd = open(map->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_mtime < map->process_start ||
        (status.st_uid != geteuid() && status.st_uid != map->process_owner))
        return;
    if (status.st_ino != map->last_read.st_ino || status.st_size < map->last_read.st_size)
        map->position = 0;
    else if (status.st_size == map->last_read.st_size)
        return;
    map->last_read = status;
    CLEANUP_FCLOSE FILE *file = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "r");
    if (!file || fseeko(file, map->position, SEEK_SET) != 0)
        return;
    CLEANUP_FREE char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
        /* A line that is still being written is read again next time. */
        bool is_whole = line[length - 1] == '\n';
        add_line(map, line);
        if (!is_whole)
            break;
        map->position += length;
    }
}

bool perf_map_find(const struct perf_map *map, uint64_t address, struct plain_symbol *symbol) {
    const struct piece *piece = find_overlap(map, address, address + 1);
    if (piece)
        *symbol = piece->symbol;
    return piece != NULL;
}
