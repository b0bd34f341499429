/* An executable's symbols as GNU gprof sees them, which is not as tacho's own reports do: it passes over most of the
 * functions that a compiler splits off, and takes a symbol to run until the next. */
#pragma once

#include "compat/gprof/table.h"

typedef ARRAY(struct symbol) symbol_list;

/* Fills the table in order of address. `passed_over` gets the functions that it leaves out, likewise. */
MUST_CHECK struct error *gprof_read_symbols(struct gprof_table *table, struct binary *executable,
                                            symbol_list *passed_over);
