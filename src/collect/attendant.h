/* An idle process that tacho forks for some small service. */
#pragma once

#include <sys/types.h>

/* In the new process: takes the name, and keeps only this descriptor, as its standard input. */
void become_attendant(const char *name, int input);

/* Accepts the result of a fork that failed, and a process that has been reaped. */
void end_attendant(pid_t pid);
