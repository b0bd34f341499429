/* What an instruction does to memory and the stack pointer, from Zydis's account of its operands. */
#pragma once

#include "engine/translate/decode_x86_64.h"

#include <Zydis/Zydis.h>

enum { NOT_GENERAL = -1 };

/* The number of the general register that this one is part of. */
int general_register(ZydisRegister reg);

enum segment segment_of(const ZydisDecodedInstruction *in, const ZydisDecodedOperandMem *memory);

void describe_accesses(struct shape *shape, const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operands);
