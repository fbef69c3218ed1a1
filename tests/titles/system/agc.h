/* libSceAgc and libSceAgcDriver, as a title sees them. */
#ifndef TITLE_AGC_H
#define TITLE_AGC_H

#include "kernel.h"

#define AGC_ERROR(code) ((int)(0x8A6C0000u | (code)))

typedef struct commands {
    uint32_t *start, *end, *cursor, *limit;
    bool (*grow)(struct commands *buffer, uint32_t dwords, void *user);
    void *user;
    uint32_t reserved_dwords;
} commands;

typedef struct record {
    uint32_t offset, value;
} record;

typedef struct register_defaults {
    record **groups[4];
    uint32_t record_counts[4];
    uint32_t *keys;
    uint32_t key_count;
} register_defaults;

enum {
    SHADER_COMPUTE,
    SHADER_PIXEL,
    SHADER_GEOMETRY,
    SHADER_HULL,
    SHADER_GEOMETRY_FRONT,
    SHADER_HULL_FRONT,
    SHADER_GEOMETRY_BACK,
    SHADER_HULL_BACK,
};

typedef struct shader_specials {
    record ge_cntl, stages;
    uint32_t dispatch_modifier;
    uint16_t user_data_start, user_data_end;
    uint64_t draw_modifier;
    record output_primitive, user_vgprs;
} shader_specials;

typedef struct shader {
    uint32_t magic, version;
    void *user_data;
    const void *code;
    record *cx, *sh;
    shader_specials *specials;
    uint32_t *inputs, *outputs;
    uint32_t header_size, code_size, constants_size, target, input_count;
    uint16_t scratch_dwords, output_count, specials_size;
    uint8_t type, cx_count, sh_count;
} shader;

typedef struct submission {
    const uint32_t *words;
    uint32_t dwords;
    uint8_t flag;
} submission;

typedef const volatile void *gpu_address;

int sceAgcInit(uint32_t version);
int sceAgcInit_0090(uint32_t *state, uint32_t version);
int sceAgcSuspendPoint(void);
bool sceAgcGetIsTrinityMode(void);
void sceAgcDebugRaiseException(uint32_t id);
const register_defaults *sceAgcGetRegisterDefaults(void);
const register_defaults *sceAgcGetRegisterDefaults2(uint32_t version);
const register_defaults *sceAgcGetRegisterDefaults2Internal(uint32_t version);

int sceAgcCreateShader(shader **made, void *header, const void *code);
int sceAgcGetFusedShaderSize_0080(size_t size_and_alignment[2], const shader *front,
                                  const shader *back);
int sceAgcFuseShaderHalves(shader *fused, const shader *front, const shader *back, void *scratch);
int sceAgcFuseShaderHalves_0200(shader *fused, const shader *front, const shader *back,
                                void *scratch);
int sceAgcCreateInterpolantMapping(record *cx, const shader *geometry, const shader *pixel);
int sceAgcCreateInterpolantMapping_0100(record *cx, const shader *geometry, const shader *pixel);
int sceAgcCreatePrimState(record *cx, record *uc, const shader *hull, const shader *geometry,
                          uint32_t primitive);
int sceAgcUpdatePrimState(record *cx, record *uc, uint32_t primitive);
int sceAgcLinkShaders(record *cx, record *uc, const shader *hull, const shader *geometry,
                      const shader *pixel, uint32_t primitive);

uint32_t *sceAgcDcbSetCxRegistersIndirect(commands *to, const record *records, uint32_t count);
uint32_t *sceAgcDcbSetShRegistersIndirect(commands *to, const record *records, uint32_t count);
uint32_t *sceAgcDcbSetUcRegistersIndirect(commands *to, const record *records, uint32_t count);
uint32_t *sceAgcDcbSetCxRegisterDirect(commands *to, record value);
uint32_t *sceAgcDcbSetShRegisterDirect(commands *to, record value);
uint32_t *sceAgcDcbSetUcRegisterDirect(commands *to, record value);
uint32_t *sceAgcCbSetShRegistersDirect(commands *to, const record *records, uint32_t count);
uint32_t *sceAgcCbSetUcRegistersDirect(commands *to, const record *records, uint32_t count);
uint32_t *sceAgcCbSetShRegisterRangeDirect(commands *to, uint32_t offset, const void *values,
                                           uint32_t count);

uint32_t *sceAgcDcbSetIndexSize(commands *to, uint8_t size, uint8_t cache);
uint32_t *sceAgcDcbSetIndexBuffer(commands *to, gpu_address indices);
uint32_t *sceAgcDcbSetIndexCount(commands *to, uint32_t count);
uint32_t *sceAgcDcbSetNumInstances(commands *to, uint32_t count);
uint32_t *sceAgcDcbDrawIndexAuto(commands *to, uint32_t count, uint64_t modifier);
uint32_t *sceAgcDcbDrawIndex(commands *to, uint32_t count, gpu_address indices, uint64_t modifier);
uint32_t *sceAgcDcbDrawIndexOffset(commands *to, uint32_t first, uint32_t count, uint64_t modifier);
uint32_t *sceAgcDcbSetBaseIndirectArgs(commands *to, uint32_t for_compute, gpu_address base);
uint32_t *sceAgcDcbDrawIndirect(commands *to, uint32_t offset, uint64_t modifier);
uint32_t *sceAgcDcbDrawIndexIndirect(commands *to, uint32_t offset, uint64_t modifier);
uint32_t *sceAgcDcbDrawIndirectMulti(commands *to, uint32_t offset, uint32_t count_in_memory,
                                     uint32_t count, gpu_address counter, uint32_t stride,
                                     uint64_t modifier);
uint32_t *sceAgcDcbDrawIndexIndirectMulti(commands *to, uint32_t offset, uint32_t count_in_memory,
                                          uint32_t count, gpu_address counter, uint32_t stride,
                                          uint64_t modifier);
uint32_t *sceAgcCbDispatch(commands *to, uint32_t x, uint32_t y, uint32_t z, uint32_t modifier);
uint32_t *sceAgcDcbDispatchIndirect(commands *to, uint32_t offset, uint32_t modifier);
uint32_t *sceAgcAcbDispatchIndirect(commands *to, gpu_address arguments, uint32_t modifier);

uint32_t *sceAgcDcbEventWrite(commands *to, uint8_t event, gpu_address address);
uint32_t *sceAgcAcbEventWrite(commands *to, uint8_t event, gpu_address address);
uint32_t *sceAgcCbReleaseMem(commands *to, uint8_t event, uint16_t cache_control,
                             uint8_t destination, uint8_t cache, gpu_address address,
                             uint8_t data_kind, uint64_t data, uint16_t gds_offset,
                             uint16_t gds_size, uint8_t interrupt, uint32_t id);
uint32_t *sceAgcDcbAcquireMem(commands *to, uint8_t engine, uint32_t targets,
                              uint32_t cache_control, gpu_address base, uint64_t size,
                              uint32_t poll);
uint32_t *sceAgcAcbAcquireMem(commands *to, uint32_t cache_control, gpu_address base, uint64_t size,
                              uint32_t poll);
uint32_t *sceAgcDcbDmaData(commands *to, uint8_t engine, uint8_t to_select, uint8_t to_cache,
                           gpu_address destination, uint8_t from_select, uint8_t from_cache,
                           uint64_t source, uint32_t bytes, uint8_t wait, uint8_t confirm,
                           uint8_t sync);
uint32_t *sceAgcAcbDmaData(commands *to, uint8_t to_select, uint8_t to_cache,
                           gpu_address destination, uint8_t from_select, uint8_t from_cache,
                           uint64_t source, uint32_t bytes, uint8_t wait, uint8_t confirm);
uint32_t *sceAgcDcbWriteData(commands *to, uint8_t select, uint8_t cache, gpu_address address,
                             const void *data, uint32_t dwords, uint8_t no_increment,
                             uint8_t confirm);
uint32_t *sceAgcAcbWriteData(commands *to, uint8_t select, uint8_t cache, gpu_address address,
                             const void *data, uint32_t dwords, uint8_t no_increment,
                             uint8_t confirm);
uint32_t *sceAgcDcbCopyData(commands *to, uint8_t to_select, uint8_t to_cache,
                            gpu_address destination, uint8_t from_select, uint8_t from_cache,
                            gpu_address source, uint8_t is_64_bit, uint8_t confirm);
uint32_t *sceAgcDcbWaitRegMem(commands *to, uint8_t is_64_bit, uint8_t compare, uint8_t operation,
                              uint8_t cache, gpu_address address, uint64_t reference, uint64_t mask,
                              uint32_t poll);
uint32_t *sceAgcAcbWaitRegMem(commands *to, uint8_t is_64_bit, uint8_t compare, uint8_t cache,
                              gpu_address address, uint64_t reference, uint64_t mask,
                              uint32_t poll);
uint32_t *sceAgcDcbStallCommandBufferParser(commands *to);
uint32_t *sceAgcDcbGetLodStats(commands *to, uint8_t cache, gpu_address address, uint32_t bytes,
                               uint32_t reset_count, uint8_t force_reset, uint8_t report_and_reset,
                               uint32_t interval);

uint32_t *sceAgcCbNop(commands *to, uint32_t dwords);
uint32_t *sceAgcDcbJump(commands *to, uint8_t chain, uint8_t cache, gpu_address target,
                        uint32_t dwords);
uint32_t *sceAgcCbBranch(commands *to, uint8_t mode, uint8_t compare, gpu_address address,
                         uint64_t mask, uint64_t reference, uint8_t then_cache,
                         gpu_address then_target, uint32_t then_dwords, uint8_t else_cache,
                         gpu_address else_target, uint32_t else_dwords);
uint32_t *sceAgcDcbCondExec(commands *to, gpu_address address, uint32_t dwords);
uint32_t *sceAgcDcbSetPredication(commands *to, uint8_t draw_if, uint8_t operation, uint8_t wait,
                                  gpu_address address, uint32_t dwords);
uint32_t *sceAgcDcbRewind(commands *to, uint32_t valid);
uint32_t *sceAgcDcbResetQueue(commands *to, uint32_t operation, uint32_t state);
uint32_t *sceAgcDcbPushMarker(commands *to, const char *text, uint32_t colour);
uint32_t *sceAgcAcbPushMarker(commands *to, const char *text, uint32_t colour);
uint32_t *sceAgcDcbPopMarker(commands *to);
uint32_t *sceAgcAcbPopMarker(commands *to);
uint32_t *sceAgcDcbSetFlip(commands *to, int port, int index, uint32_t mode, int64_t argument);
uint32_t *sceAgcDcbWaitUntilSafeForRendering(commands *to, int port, int index);

uint32_t sceAgcGetPacketSize(const uint32_t *packet);
uint32_t sceAgcCbNopGetSize(uint32_t dwords);
uint32_t sceAgcCbQueueEndOfPipeActionGetSize(void);
uint32_t sceAgcDcbAcquireMemGetSize(void);
uint32_t sceAgcAcbAcquireMemGetSize(void);
uint32_t sceAgcDcbJumpGetSize(void);
uint32_t sceAgcDcbRewindGetSize(void);
int sceAgcGetDataPacketPayloadAddress_0090(uint32_t **payload, uint32_t *packet, int kind);
int sceAgcSetPacketPredication(uint32_t *packet, uint8_t on);
int sceAgcSetRangePredication(uint32_t *first, const uint32_t *end, uint8_t on);
int sceAgcDmaDataPatchSetSrcAddressOrOffsetOrImmediate(uint32_t *packet, gpu_address source);
int sceAgcDmaDataPatchSetDstAddressOrOffset(uint32_t *packet, gpu_address destination);
int sceAgcWriteDataPatchSetAddressOrOffset(uint32_t *packet, gpu_address address);
int sceAgcQueueEndOfPipeActionPatchAddress(uint32_t *packet, gpu_address address);
int sceAgcWaitRegMemPatchAddress(uint32_t *packet, gpu_address address);
int sceAgcWaitRegMemPatchReference(uint32_t *packet, uint64_t reference);
int sceAgcJumpPatchSetTarget(uint32_t *packet, gpu_address target, uint32_t dwords);
int sceAgcCondExecPatchSetCommandAddress(uint32_t *packet, gpu_address address);
int sceAgcCondExecPatchSetEnd(uint32_t *packet, gpu_address end);
int sceAgcRewindPatchSetRewindState(uint32_t *packet, uint8_t valid);
int sceAgcSetCxRegIndirectPatchSetAddress(uint32_t *packet, gpu_address records);
int sceAgcSetCxRegIndirectPatchSetNumRegisters(uint32_t *packet, uint32_t count);
int sceAgcSetCxRegIndirectPatchAddRegisters(uint32_t *packet, uint32_t count);
int sceAgcSetShRegIndirectPatchSetAddress(uint32_t *packet, gpu_address records);
int sceAgcSetShRegIndirectPatchSetNumRegisters(uint32_t *packet, uint32_t count);
int sceAgcSetShRegIndirectPatchAddRegisters(uint32_t *packet, uint32_t count);
int sceAgcSetUcRegIndirectPatchSetAddress(uint32_t *packet, gpu_address records);
int sceAgcSetUcRegIndirectPatchSetNumRegisters(uint32_t *packet, uint32_t count);
int sceAgcSetUcRegIndirectPatchAddRegisters(uint32_t *packet, uint32_t count);

int sceAgcDriverSubmitDcb(const submission *work);
int sceAgcDriverAgrSubmitDcb(const submission *work);
int sceAgcDriverSubmitMultiDcbs(uint32_t *const *words, const uint32_t *dwords, uint32_t count);
int sceAgcDriverSubmitAcb(uint32_t queue, const submission *work);
int sceAgcDriverSubmitMultiAcbs(uint32_t queue, uint32_t *const *words, const uint32_t *dwords,
                                uint32_t count);
int sceAgcDriverSubmitCommandBuffer(const void *context, const submission *work);
uint32_t sceAgcDriverGetWaitRenderingPacketSizeInDwords(void);
int sceAgcDriverWaitUntilSafeForRendering(uint32_t **cursor, uint32_t dwords, uint32_t reserved,
                                          int port, int index);
int sceAgcDriverSetTFRing(gpu_address ring, uint32_t bytes);
int sceAgcDriverAddEqEvent(kernel_handle queue, int id, void *user);
int sceAgcDriverDeleteEqEvent(kernel_handle queue, int id);
int sceAgcDriverGetEqEventType(const kernel_event *event);
uint32_t sceAgcDriverGetEqContextId(const kernel_event *event);
bool sceAgcDriverIsCaptureInProgress(void);
int sceAgcDriverQueryResourceRegistrationUserMemoryRequirements(size_t *size, uint32_t resources,
                                                                uint32_t owners);
int sceAgcDriverInitResourceRegistration(void *memory, size_t size, uint32_t owners);
int sceAgcDriverGetResourceRegistrationMaxNameLength(uint32_t *length);
int sceAgcDriverGetDefaultOwner(uint32_t *owner);
int sceAgcDriverRegisterDefaultOwner(uint32_t owner);
int sceAgcDriverRegisterOwner(uint32_t *owner, const char *name);
int sceAgcDriverRegisterResource(uint32_t *resource, uint32_t owner, gpu_address memory,
                                 size_t size, const char *name, uint32_t type, uint64_t user);
int sceAgcDriverUnregisterOwnerAndResources(uint32_t owner);
int sceAgcDriverUnregisterResource(uint32_t resource);

#endif
