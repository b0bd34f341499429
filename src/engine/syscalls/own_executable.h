/* /proc/self/exe names the engine. The program, and ld.so looking for $ORIGIN, must find the program there. */
#pragma once

#include <stdbool.h>

void own_executable_set(int program_file);

/* The program's path if this one is /proc/self/exe by any of its spellings, or else the path itself. */
const char *own_executable_substitute(const char *path);
