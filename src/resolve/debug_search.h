/* The search for debug info kept outside a binary. A file that is found but belongs to another
 * build is noted as damage, unless the right one turns up too. */
#pragma once

#include "resolve/damage.h"
#include "resolve/download.h"
#include "resolve/elf_file.h"

/* The separate debug file on a local disk, by build id and then by .gnu_debuglink; or NULL. */
struct elf_file *find_debug_file(const struct elf_file *file, struct damage *damage);

/* Waits for the download. Gives the file, or NULL and an error. */
struct elf_file *downloaded_debug_file(struct download *download, const char *build_id, struct error **error);

/* The file that dwz moved shared entries to, as `file` names it in .gnu_debugaltlink; or NULL. It may be downloaded. */
struct elf_file *find_alt_file(const struct elf_file *file, struct damage *damage);
