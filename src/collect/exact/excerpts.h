/* Hands an image's counts to an outlet. The harvest's profile holds them only for that moment, and keeps the names. */
#pragma once

#include "collect/exact/harvest.h"
#include "collect/exact/outlet.h"

/* The excerpt needs only its kind, and a dump's cause, label and thread. */
void excerpt_deliver(struct outlet *outlet, struct harvest *harvest, struct image *image, struct excerpt excerpt);
