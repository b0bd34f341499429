/* A binary is an executable or a shared library, opened so that its addresses can be given names.
 * Addresses are the ELF file's own, with no load bias.
 *
 * Opening is quick: it reads no DWARF, and hardly waits for a download. The functions that take a constant binary are
 * safe on any thread at any time. The others need the binary to themselves; different binaries may be used in parallel.
 */
#pragma once

#include "base/error.h"
#include "profile/profile.h"
#include "resolve/function_map.h"

#define CLEANUP_BINARY CLEANUP(cleanup_binary)

struct binary;
struct elf_file;

/* Closes `fd` before it returns, even on failure. The file may then be deleted or replaced.
 * The path names the binary, and is where the search for its debug files starts. */
MUST_CHECK struct error *binary_open(int fd, const char *path, struct binary **result);

/* Copies the image, which is laid out as a file. */
MUST_CHECK struct error *binary_open_image(const void *image, size_t size, const char *name, struct binary **result);

/* Accepts NULL. */
void binary_destroy(struct binary *binary);

static inline void cleanup_binary(struct binary **binary) {
    binary_destroy(*binary);
}

const char *binary_path(const struct binary *binary);

/* Lower-case hex, or "". */
const char *binary_build_id(const struct binary *binary);

/* What a profile's object records of it. */
uint64_t binary_checksum(const struct binary *binary);
int64_t binary_modified(const struct binary *binary);

const struct elf_file *binary_file(const struct binary *binary);

/* The address of the first byte of an executable mapping that starts at this offset in the file.
 * False if no segment has that page. */
bool binary_address_of_offset(const struct binary *binary, uint64_t offset, uint64_t *address);

const struct function_map *binary_functions(const struct binary *binary);

/* Inflates and indexes the debug info ahead of binary_locate. It is optional, and may be repeated. */
void binary_load_debug_info(struct binary *binary);

/* The source name of its Fortran main program, or NULL. Only a binary that has one has its debug info loaded. */
const char *binary_main_program(struct binary *binary);

/* Adds a location to the profile for each address, and with it the object, functions and inline frames that it lacks.
 * Any order is right, and ascending order is fast. Damaged debug info gives the profile one warning.
 * The binary remembers the ids that it was given, so it serves one profile. */
void binary_locate(struct binary *binary, struct profile *profile, const uint64_t *addresses, size_t count,
                   location_id *locations);

struct line_row {
    uint64_t address;
    uint32_t line;
    bool has_code; /* false if the instruction at the address belongs to a later row */
};

typedef ARRAY(struct line_row) line_rows;

/* Adds what the line tables say of one source file, in the units that hold these addresses. */
void binary_line_rows(struct binary *binary, const uint64_t *addresses, size_t count, const char *path,
                      line_rows *rows);
