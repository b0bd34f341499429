/* What the writer and the reader agree on. tacho.proto is the specification; its tables and columns have the names
 * that profile/schema.h gives them, and are matched by those. */
#pragma once

#include "profile/schema.h"
#include "tacho.pb-c.h"

#define STORE_MAGIC "\x89TACHO\r\n"

enum {
    STORE_VERSION = 1,
    STORE_MAX_FRAME_ROWS = 16384,
    STORE_MAX_MESSAGE = 16 << 20,
};

/* Numbers in both headers are little-endian. */
struct file_header {
    char magic[sizeof STORE_MAGIC - 1];
    uint32_t version;
};

struct frame_header {
    uint32_t length;
    uint32_t inverted_length;
};

/* In place of a frame's header, a detour has its length XORed with this. The length is how many bytes to pass over, or
 * 0 where the file's content stops. */
enum { STORE_DETOUR_MARK = 0x70696b73 };

/* A column as protobuf-c holds it. */
struct wire_column {
    size_t *count;
    int64_t **differences;
};

/* The member of Frame's body that holds a table. */
const ProtobufCFieldDescriptor *wire_table(const struct table *table);

typedef ProtobufCMessage *__attribute__((may_alias)) any_body;

/* Where a frame points to its body, whichever member that is. */
any_body *wire_body(Tacho__Frame *frame);

struct wire_column wire_column(ProtobufCMessage *body, const struct column *column);
