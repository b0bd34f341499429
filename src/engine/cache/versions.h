/* The links from a block whose bytes have changed to a later translation of its address.
 *
 * Each version passes control to the next, which is right for code that alternates, but slow if it goes on changing.
 * The caller holds the engine lock. */
#pragma once

#include "engine/cache/code.h"

/* Called before the exit is linked. */
void versions_note_link(const struct exit *exit);

/* Undoes the address's links. A version that is still entered is then linked straight to the latest. */
void versions_unlink(uintptr_t address);
