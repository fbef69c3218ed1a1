/* The MessagePack note in which a code object describes its kernels. */
#include <msgpack.h>
#include <stdio.h>
#include <string.h>

#include "kernels/code_object.h"

static bool text_is(msgpack_object text, const char *expected) {
    return text.type == MSGPACK_OBJECT_STR && text.via.str.size == strlen(expected) &&
           memcmp(text.via.str.ptr, expected, text.via.str.size) == 0;
}

/* Nil where there is no such member. */
static msgpack_object member(msgpack_object map, const char *key) {
    for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++)
        if (text_is(map.via.map.ptr[i].key, key))
            return map.via.map.ptr[i].val;
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

static msgpack_object_array as_array(msgpack_object value) {
    return value.type == MSGPACK_OBJECT_ARRAY ? value.via.array : (msgpack_object_array){0};
}

static uint32_t as_number(msgpack_object value) {
    if (value.type != MSGPACK_OBJECT_POSITIVE_INTEGER)
        return 0;
    return value.via.u64 > UINT32_MAX ? UINT32_MAX : (uint32_t)value.via.u64;
}

static kernel_argument read_argument(msgpack_object entry) {
    kernel_argument argument = {
        .offset = as_number(member(entry, ".offset")),
        .size = as_number(member(entry, ".size")),
        .pointee_align = as_number(member(entry, ".pointee_align")),
    };
    msgpack_object kind = member(entry, ".value_kind");
    if (kind.type == MSGPACK_OBJECT_STR && kind.via.str.size < sizeof argument.kind)
        memcpy(argument.kind, kind.via.str.ptr, kind.via.str.size);
    return argument;
}

static void describe_kernel(kernel *self, msgpack_object entry) {
    msgpack_object_array arguments = as_array(member(entry, ".args"));
    self->arguments = cli_allocate(arguments.size, sizeof(kernel_argument));
    self->argument_count = arguments.size;
    for (uint32_t i = 0; i < arguments.size; i++)
        self->arguments[i] = read_argument(arguments.ptr[i]);

    self->group_size[0] = as_number(member(entry, ".max_flat_workgroup_size"));
    msgpack_object_array required = as_array(member(entry, ".reqd_workgroup_size"));
    for (uint32_t i = 0; i < required.size && i < CLI_COUNT(self->group_size); i++)
        self->group_size[i] = as_number(required.ptr[i]);
}

agate_status code_object_read_metadata(code_object *object, const char *note, size_t size,
                                       agate_error *error) {
    msgpack_unpacked root;
    msgpack_unpacked_init(&root);
    bool whole = msgpack_unpack_next(&root, note, size, NULL) == MSGPACK_UNPACK_SUCCESS;
    msgpack_object_array entries = as_array(member(root.data, "amdhsa.kernels"));
    for (uint32_t i = 0; whole && i < entries.size; i++) {
        msgpack_object name = member(entries.ptr[i], ".name");
        for (size_t k = 0; name.type == MSGPACK_OBJECT_STR && k < object->kernel_count; k++)
            if (!object->kernels[k].arguments && text_is(name, object->kernels[k].name))
                describe_kernel(&object->kernels[k], entries.ptr[i]);
    }
    msgpack_unpacked_destroy(&root);
    return whole ? AGATE_OK : agate_fail(error, AGATE_BAD_INPUT, "its metadata note is damaged");
}
