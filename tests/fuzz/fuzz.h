/* What the fuzz targets share. Each file of this folder but fuzz.c is a target. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A file in memory. The caller closes the stream. */
struct fuzz_file {
    FILE *stream;
    char path[32];
};

struct fuzz_file fuzz_file_create(void);

/* Reads what has been written to the file, and closes it. What is accepted must be valid, and fit for analysis. */
void fuzz_read(struct fuzz_file file);

/* The opening bytes steer the input to one format's reader. */
void fuzz_read_after(const void *opening, size_t opening_size, const uint8_t *data, size_t size);
