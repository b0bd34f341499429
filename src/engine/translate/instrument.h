/* What a block gets beside the program's instructions, by its mode: a counter or a poll, and simulation. All of it is
 * written at the end of the hot code. */
#pragma once

#include "engine/translate/assemble_x86_64.h"
#include "engine/translate/builder.h"

/* Plans and logs a block, and writes what comes before its first instruction. */
void instrument_block(struct builder *builder);

/* Before each instruction. A return's flags have been saved by then. */
void instrument_step(struct builder *builder, int step);

/* Copies a string instruction with a rep prefix, and counts its repetitions. */
void instrument_repeated(struct builder *builder, int step, struct note *note);

/* Before a direct jump. */
void instrument_jump(struct builder *builder, int step);

/* Before a conditional branch. Returns the condition to branch on. */
enum x86_condition instrument_branch(const struct builder *builder, int step, enum x86_condition condition);

/* After one. */
void instrument_untaken(struct builder *builder, int step);
