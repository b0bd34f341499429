/* A view's JSON rows as CSV. Text is always quoted and never begins as a formula does; numbers are bare; an unknown
 * value is empty. Private to this folder.
 *
 * `keys` ends with NULL. The keys "self", "inclusive" and "samples" get a column for each of the report's events. */
#pragma once

#include <jansson.h>

#include "present/report.h"

void print_csv_titles(const struct report *report, const char *const *keys, FILE *stream);
void print_csv_row(const struct report *report, const char *const *keys, const json_t *row, FILE *stream);
