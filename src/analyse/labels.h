/* Telling functions apart in text. One that shares its name with another gets a qualifier, such as " [util.c:12]". */
#pragma once

#include "analyse/flat.h"
#include "base/text.h"

#define CLEANUP_LABELS CLEANUP(labels_deinit)

struct labels {
    text_list qualifiers; /* by function; NULL where none is needed */
};

enum label_scope { UNIQUE_IN_PROFILE, UNIQUE_IN_SOURCE_FILE };

/* Only the functions that have a flat row are compared. */
void labels_init(struct labels *labels, const struct profile *profile, const struct flat *flat, enum label_scope scope);
void labels_deinit(struct labels *labels);

/* What goes after the name; mostly "". */
static inline const char *label_qualifier(const struct labels *labels, function_id function) {
    return labels->qualifiers.items[function] ?: "";
}

/* Its name, or failing that its symbol, or "(unknown)". */
const char *function_name(const struct profile *profile, function_id id);

/* "file.c:12" where there is a line, else "libm.so.6+0x1a0", else as much as is known. The caller frees it. */
char *short_place(const struct profile *profile, string_id file, uint32_t line, object_id object, uint64_t address);
