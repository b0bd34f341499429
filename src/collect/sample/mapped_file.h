/* Opening the very file that a process has mapped, though it may be deleted, replaced or in a container by now. */
#pragma once

#include "collect/sample/address_space.h"

/* A descriptor, or -1. */
int open_mapped_file(pid_t pid, const struct mapping *mapping);

/* Whether the mapped file is the main program that the process has now. */
bool is_main_program(pid_t pid, const struct mapping *mapping);

/* Without the " (deleted)" that the kernel appends. The caller frees it. */
char *mapped_file_name(const char *path);
