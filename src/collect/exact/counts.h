/* Carries the amounts of records over to the instructions, functions and calls of a profile. */
#pragma once

#include "collect/exact/locating.h"
#include "collect/exact/tally.h"

/* Requests the places of what a running image has executed since the last look. */
void counts_request_new_places(struct image *image, struct places *places);

void counts_request_places(const struct account *account, struct places *places);

/* The places must have been resolved. */
void counts_add(const struct amounts *amounts, struct locating *locating, struct tally *tally);
