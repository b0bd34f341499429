/* While only calls are counted, the engine says which of the program's instructions each piece of the hot code stands
 * for, so that a sampler outside can map a pc back. Otherwise these do nothing. The caller holds the engine lock. */
#pragma once

#include "engine/shared.h"

/* Holds from the code, which must not lie before that of the last landmark, up to the next. */
void landmark_add(const uint8_t *code, enum engine_landmark_kind kind, uintptr_t address);

/* Says where the cache and the program's system calls are. */
void landmarks_init(const uint8_t *cache, const uint8_t *hot_end);
