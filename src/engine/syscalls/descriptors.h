/* The engine's two descriptors, the channel and the program's file, stay open and look unused. */
#pragma once

/* Any higher would enlarge the descriptor table, which every fork copies. */
enum { CHANNEL_DESCRIPTOR = 1023, EXECUTABLE_DESCRIPTOR = 1022 };

/* Moves a descriptor out of the program's way, to the one that is wanted if it can. Returns the new one, or -1. */
int descriptor_hide(int descriptor, int wanted);
