/* Sums one thread's counts, or those of many that are folded together, so that each key becomes one row in each part.
 *
 * A reading of a running thread is a little ahead in some counters and behind in others. So a part gets no less than
 * nothing and no more than the whole has left, and the remainder is carried: the parts add up to the whole exactly. */
#pragma once

#include "collect/exact/sums.h"

/* A call's row has its costs and then its count. A jump's, conditional or not, has these two. */
enum edge_kind { EDGE_CALL, EDGE_JUMP, EDGE_BRANCH, EDGE_KINDS };
enum { JUMP_TAKEN, JUMP_UNTAKEN, JUMP_WIDTH };

struct tally {
    struct sums self;  /* by location */
    struct sums below; /* by function: its inclusive cost less its self cost */
    struct edges edges[EDGE_KINDS];
};

void tally_init(struct tally *tally, uint32_t event_count);
void tally_deinit(struct tally *tally);

/* Empties it, in a time that follows what was touched. */
void tally_clear(struct tally *tally);

void tally_add_all(struct tally *tally, const struct tally *other);

/* Adds the rows of a part that is not the thread's last, and takes them out of both tallies. */
void tally_write_share(struct tally *tally, struct tally *whole, struct profile *profile, thread_id thread,
                       part_id part);

/* Adds rows for all that is left, and empties the tally. If earlier parts have had shares, nothing is trimmed. */
void tally_write_rest(struct tally *tally, bool follows_shares, struct profile *profile, thread_id thread,
                      part_id part);
