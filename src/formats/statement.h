/* What a callgrind file says of itself, beyond the profile: for printing it as callgrind's own tools do. */
#pragma once

#include "profile/profile.h"

#define CLEANUP_STATEMENT CLEANUP(statement_deinit)

/* The strings are the profile's, and are those before the first "events:" line. */
struct statement {
    bool is_made; /* the file is in the callgrind format */
    bool names_objects;
    string_id creator, pid, part, thread;
    ARRAY(string_id) descriptions;
    ARRAY(function_id) headings; /* of every "fn=" line, in order, whether or not costs follow */
    /* By event, from the last "summary:" line, or the last "totals:" line where that is all zeros. */
    int64_t total[PROFILE_MAX_EVENTS];
    bool has_total;
    size_t total_count; /* how many parts or threads state one */
};

static inline void statement_deinit(struct statement *statement) {
    array_deinit(&statement->descriptions);
    array_deinit(&statement->headings);
}
