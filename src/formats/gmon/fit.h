/* How a gmon.out's addresses fit an executable. The file names no build, so this is the only evidence of whose it is.
 */
#pragma once

#include "formats/gmon/gmon.h"
#include "resolve/elf_file.h"

/* The arcs that this executable cannot have made. */
size_t count_misfit_arcs(const struct gmon *file, const struct binary *executable);

MUST_CHECK struct error *check_histograms_fit(const struct gmon *file, const struct binary *executable,
                                              size_t misfit_arcs);

/* An address in the instruction that made the arc's calls, or near it if they were not direct. */
uint64_t find_call_site(const struct binary *executable, const struct gmon_arc *arc, uint64_t callee);
