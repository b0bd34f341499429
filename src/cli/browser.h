/* Showing a page in the user's browser. */
#pragma once

#include "base/error.h"

/* An empty *.html among the temporary files, which only the user can read. The caller frees its absolute path. */
MUST_CHECK struct error *browser_create_file(char **path);

/* Prints the path, and starts the desktop's browser where there is a display. It does not wait. */
MUST_CHECK struct error *browser_show(const char *path);
