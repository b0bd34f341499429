/* Errors and warnings for the user: one line on stderr, after "tacho: ", with any text made printable. */
#pragma once

#include "base/error.h"

__attribute__((format(printf, 1, 2))) void print_message(const char *format, ...);

/* Prints the error and destroys it. */
void print_error(struct error *error);

/* How a reading command ends: 0 for NULL, or else the error is printed and destroyed, and the status is 1. */
int exit_status_of(struct error *error);
