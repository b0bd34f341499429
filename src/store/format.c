#include "store/format.h"

#include <assert.h>

const ProtobufCFieldDescriptor *wire_table(const struct table *table) {
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(&tacho__frame__descriptor, table->name);
    assert(field);
    return field;
}

any_body *wire_body(Tacho__Frame *frame) {
    return (any_body *)&frame->end;
}

struct wire_column wire_column(ProtobufCMessage *body, const struct column *column) {
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(body->descriptor, column->name);
    assert(field && field->type == PROTOBUF_C_TYPE_SINT64);
    return (struct wire_column){(size_t *)((char *)body + field->quantifier_offset),
                                (int64_t **)((char *)body + field->offset)};
}
