/* Instructions that are newer than the decoder.
 *
 * New ones go in opcode maps whose layout is regular, so their length and memory operand can be found without knowing
 * what they do. Such an instruction is taken to use every flag, and whatever register a field of it could name. */
#pragma once

#include "engine/translate/decode_x86_64.h"

/* The kind is INSTRUCTION_PLAIN, or else says why the bytes cannot be run. */
struct shape describe_unknown(const uint8_t *bytes, size_t available);
