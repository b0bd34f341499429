#include "resolve/kernel_symbols.h"

#include <string.h>

#include "base/array.h"
#include "base/memory.h"

/* The list has no sizes. Past this, an address is in unlisted code, such as a BPF program's. */
enum { MAX_FUNCTION_SIZE = 256 << 10 };

enum { READ_SIZE = 16 << 10, USUAL_NAME_BYTES = 4 << 20 };

struct entry {
    uint64_t start;
    uint32_t name; /* an offset into the names */
};

struct kernel_symbols {
    ARRAY(struct entry) entries;
    ARRAY(char) names;
};

/* Of several names for one address, the last is the function's and the others mark sections. */
static int compare_entries(const void *left_item, const void *right_item) {
    const struct entry *left = left_item;
    const struct entry *right = right_item;
    return left->start != right->start ? COMPARE(left->start, right->start) : COMPARE(left->name, right->name);
}

/* "ADDRESS TYPE NAME\t[MODULE]" */
static void add_line(struct kernel_symbols *symbols, const char *line) {
    const char *rest = strchr(line, ' ');
    if (!rest || strnlen(rest, strlen(" T x")) < strlen(" T x") || !strchr("tTwW", rest[1]))
        return;
    const char *name = rest + strlen(" T ");
    /* These label the padding before each function. */
    if (strncmp(name, "__pfx_", strlen("__pfx_")) == 0)
        return;
    uint64_t start = strtoull(line, NULL, 16);
    if (start == 0)
        return;
    size_t length = strcspn(name, "\t\n");
    size_t offset = symbols->names.count;
    array_resize(&symbols->names, offset + length + 1);
    memcpy(symbols->names.items + offset, name, length);
    array_push(&symbols->entries, (struct entry){start, (uint32_t)offset});
}

static bool is_sorted(const struct kernel_symbols *symbols) {
    for (size_t i = 1; i < symbols->entries.count; i++)
        if (symbols->entries.items[i].start < symbols->entries.items[i - 1].start)
            return false;
    return true;
}

struct kernel_symbols *kernel_symbols_read(const char *path) {
    struct kernel_symbols *symbols = must_calloc(1, sizeof *symbols);
    /* stdio would read /proc a kilobyte at a time. */
    char buffer[READ_SIZE];
    CLEANUP_FCLOSE FILE *file = fopen(path, "re");
    if (!file)
        return symbols;
    (void)setvbuf(file, buffer, _IOFBF, sizeof buffer);
    array_reserve(&symbols->names, USUAL_NAME_BYTES);
    CLEANUP_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        add_line(symbols, line);
    /* Only modules are listed out of order. */
    if (!is_sorted(symbols))
        array_sort(&symbols->entries, compare_entries);
    return symbols;
}

void kernel_symbols_destroy(struct kernel_symbols *symbols) {
    if (!symbols)
        return;
    array_deinit(&symbols->entries);
    array_deinit(&symbols->names);
    free(symbols);
}

bool kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address, struct plain_symbol *symbol) {
    const struct entry *entries = symbols->entries.items;
    size_t next = 0;
    for (size_t high = symbols->entries.count; next < high;) {
        size_t middle = next + (high - next) / 2;
        if (entries[middle].start <= address)
            next = middle + 1;
        else
            high = middle;
    }
    if (next == 0 || address - entries[next - 1].start >= MAX_FUNCTION_SIZE)
        return false;
    const struct entry *entry = &entries[next - 1];
    uint64_t size = next < symbols->entries.count ? entries[next].start - entry->start : 0;
    *symbol =
        (struct plain_symbol){entry->start, size < MAX_FUNCTION_SIZE ? size : 0, symbols->names.items + entry->name};
    return true;
}
