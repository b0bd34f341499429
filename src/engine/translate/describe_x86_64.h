/* Boils Zydis's account of an instruction down to a shape. */
#pragma once

#include "engine/translate/decode_x86_64.h"

struct shape describe(const uint8_t *bytes, size_t available);
