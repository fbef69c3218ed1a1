/* What the files that lift memory instructions share. */
#ifndef AGATE_MEMORY_LIFT_H
#define AGATE_MEMORY_LIFT_H

#include "recompiler/memory/access.h"
#include "recompiler/memory/format.h"
#include "recompiler/memory/memory.h"

typedef struct guest_address {
    access access; /* Its space, flags and offset. */
    ir_value predicate;
    ir_value parts[BUFFER_ARGUMENTS];
} guest_address;

/* How the bytes of one access lie in registers. */
typedef struct transfer {
    uint8_t size;
    bool store;
    bool sign_extends;
    bool half; /* Only one half of the register takes part. */
    bool high; /* The upper one. */
} transfer;

ir_value lift_load(lifter *l, const guest_address *at, uint32_t size);
void lift_store(lifter *l, const guest_address *at, uint32_t size, const ir_value *words);
ir_value lift_atomic(lifter *l, const guest_address *at, atomic_operation operation, ir_value a,
                     ir_value b);

/* Between memory and the instruction's `dst` or data registers. */
void lift_transfer(lifter *l, const guest_address *at, transfer how);

/* Active lanes of consecutive registers. */
void lift_read_words(lifter *l, unsigned operand, uint32_t count, ir_value *words);

/* Components that are packed in pairs when they have 16 bits. The first returns how many registers
 * it wrote. */
uint32_t lift_write_components(lifter *l, unsigned operand, const ir_value *components,
                               uint32_t count, bool d16);
void lift_read_components(lifter *l, unsigned operand, uint32_t count, bool d16,
                          ir_value *components);

/* The atomic that is number `index` in the order that MUBUF, FLAT and MIMG share. */
atomic_operation lift_atomic_operation(uint32_t index);

/* The register that holds word `index` of an image instruction's address. */
unsigned lift_image_address(lifter *l, uint32_t index);

void lift_data_share(lifter *l);
void lift_image(lifter *l);
void lift_ray_intersection(lifter *l);

#endif
