/* A profile's costs as callgrind_annotate books them: by "file:function", where the file is that of the code, so that
 * inlined code has a row of its own; by pair of such rows, for calls; and by source line.
 *
 * A callgrind file is booked as that tool books it, even where that misleads, and `doubts` says where.
 * Any other profile gets its true inclusive costs and all of its calls. */
#pragma once

#include "analyse/flat.h"
#include "base/map.h"
#include "formats/statement.h"

#define CLEANUP_BOOK CLEANUP(book_deinit)

/* Costs by event, and then a count of calls, for each of a set of keys. Entries count up from 0. */
struct accounts {
    struct map entries;
    ARRAY(uint64_t) keys; /* by entry; each is a map_pair_key */
    ARRAY(int64_t) figures;
    size_t events;
};

static inline int64_t *account_costs(const struct accounts *accounts, uint32_t entry) {
    return accounts->figures.items + entry * (accounts->events + 1);
}

static inline int64_t account_calls(const struct accounts *accounts, uint32_t entry) {
    return account_costs(accounts, entry)[accounts->events];
}

static inline uint32_t account_first(const struct accounts *accounts, uint32_t entry) {
    return accounts->keys.items[entry] >> 32;
}

static inline uint32_t account_second(const struct accounts *accounts, uint32_t entry) {
    return (uint32_t)accounts->keys.items[entry];
}

struct book_row {
    const char *label; /* "file:function" */
    object_id object;  /* of the code */
    bool is_own_file;  /* the function is defined in this file, and not just inlined from it */
    bool is_listed;    /* and not merely named as a callee */
};

struct book {
    const struct profile *profile;
    const struct statement *statement;
    struct interner files; /* without the current folder; "???" if unknown */
    struct interner labels;
    ARRAY(struct book_row) rows;
    struct accounts functions;  /* by file and label; an entry is a row */
    struct accounts calls;      /* by calling row and called row */
    struct accounts lines;      /* by file and line; the count is ABSENT for one shown only as context */
    struct accounts line_calls; /* by entry in `lines` and called row */
    int64_t total[PROFILE_MAX_EVENTS];
    bool total_is_calculated;
    ARRAY(const char *) doubts;
};

/* With `inclusive`, rows cost their calls too. `flat` is the profile's; it is not needed for a callgrind file. */
void book_init(struct book *book, const struct profile *profile, const struct statement *statement,
               const struct flat *flat, bool inclusive);
void book_deinit(struct book *book);

/* What stands for a file or an object that is not known. */
#define BOOK_UNKNOWN "???"
