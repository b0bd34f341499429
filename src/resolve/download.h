/* Files from the debuginfod servers in DEBUGINFOD_URLS, fetched by build id on threads of their own.
 * Where that variable is unset or empty nothing is loaded, started or contacted. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

#define CLEANUP_DOWNLOAD CLEANUP(cleanup_download)

enum download_kind { DOWNLOAD_DEBUG_INFO, DOWNLOAD_EXECUTABLE, DOWNLOAD_SOURCE };

/* Who is kept waiting. Each has one allowance of time for all the downloads of this process. */
enum waiter { WAITER_PROGRAM, WAITER_PROFILE };

struct download;

/* For commands that have no program to hold up: from now on the allowances have no end. */
void downloads_take_their_time(void);

/* NULL if there are no servers or no build id. `source` is the absolute path of a source, and NULL for other kinds. */
struct download *download_start(enum download_kind kind, const char *build_id, const char *source);

/* Stops it if it is still going. Accepts NULL. */
void download_destroy(struct download *download);

static inline void cleanup_download(struct download **download) {
    download_destroy(*download);
}

/* Whether it has ended, after waiting for as long as the allowance lasts. */
bool download_wait(struct download *download, enum waiter waiter);

/* Waits as WAITER_PROFILE, and gives the file's path in the cache, which lives as long as the download.
 * The error's errnum is ENOENT if no server has the file. */
MUST_CHECK struct error *download_finish(struct download *download, const char **path);
