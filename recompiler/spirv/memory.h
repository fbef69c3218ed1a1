/* What the files that write memory and image operations share. */
#ifndef AGATE_SPIRV_MEMORY_H
#define AGATE_SPIRV_MEMORY_H

#include "recompiler/memory/access.h"
#include "recompiler/spirv/emitter.h"

/* What device memory is seen as an array of. */
typedef enum element {
    ELEMENT_BYTE,
    ELEMENT_SHORT,
    ELEMENT_WORD,
    ELEMENT_LONG,
    ELEMENT_PAIR,
    ELEMENT_QUAD,
    ELEMENT_COUNT,
} element;

typedef struct device_array {
    uint32_t id;
    uint32_t scope;
} device_array;

typedef struct memory_emitter {
    uint32_t array_pointers[ELEMENT_COUNT][SHARING_COUNT];
    map array_numbers; /* From a base value and a pointer type to its place in `arrays`, plus one.
                        */
    ARENA_LIST(device_array) arrays;
    uint32_t shared_variable;
    uint32_t private_variable;
    uint32_t fault_site; /* Variables, if the program notes faults. */
    uint32_t fault_address;
    map heaps; /* From the type of a descriptor to the variable of its array. */
} memory_emitter;

/* Reads an element of the device memory at `address`, an id, that no shader changes. */
uint32_t emit_table_load(emitter *e, uint32_t address, element kind, uint32_t index);

/* Returns what `pointer` pointed at. `data` holds the operands, ids of `type`, whose width is
 * `bits`. */
uint32_t emit_atomic(emitter *e, atomic_operation operation, uint32_t pointer, SpvScope scope,
                     uint32_t type, uint32_t bits, const uint32_t data[2]);

void emit_image(emitter *e, ir_value value);
void emit_descriptor_search(emitter *e, ir_value value);

#endif
