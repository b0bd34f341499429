/* What the two collectors' commands share. */
#pragma once

#include "cli/command.h"
#include "collect/result.h"

#define OUTPUT_OPTION \
    { 'o', "output", "FILE", "replace this file; %p is the pid, %h the host, %r the MPI rank" }
#define QUIET_OPTION \
    { 'q', "quiet", NULL, "print only warnings and errors" }

/* A closed standard descriptor must not be taken by one of tacho's files. The command still finds it closed. */
void occupy_standard_descriptors(void);

/* Prints the summary and ends as the command did, or prints the error and returns tacho's status. */
int end_run(struct error *error, struct run_result *result, bool quiet);
