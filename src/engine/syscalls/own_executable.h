/* /proc/self/exe names the engine. The program, and ld.so looking for $ORIGIN, must find the program there, even once
 * its file is deleted. So the engine keeps the file open, and gives its link under /proc in place of that one. */
#pragma once

#include <stdbool.h>

enum { EXECUTABLE_LINK_SIZE = 64 };

/* If the path is the exe link of a process under this engine, gives the link to its program and returns true. */
bool own_executable_substitute(const char *path, char link[EXECUTABLE_LINK_SIZE]);
