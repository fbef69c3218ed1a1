/* libSceAgc's builders and patches. A builder writes the console's own packet at the buffer's
 * cursor and returns its address, or NULL if there is no room: titles check the sizes, edit packets
 * later, and mix in PM4 of their own. A patch returns zero or an error. */
#ifndef AGATE_HLE_AGC_H
#define AGATE_HLE_AGC_H

#include "defaults.h"
#include "packets.h"

#define WAIT_FOR_DISPLAY_DWORDS 32

/* register_packets.c */
uint32_t *sceAgcDcbSetCxRegistersIndirect(command_buffer *buffer, uint64_t records, uint32_t count);
uint32_t *sceAgcDcbSetShRegistersIndirect(command_buffer *buffer, uint64_t records, uint32_t count);
uint32_t *sceAgcDcbSetUcRegistersIndirect(command_buffer *buffer, uint64_t records, uint32_t count);
uint32_t *sceAgcCbSetShRegisterRangeDirect(command_buffer *buffer, uint32_t offset,
                                           const uint32_t *values, uint32_t count);
uint32_t *sceAgcCbSetShRegistersDirect(command_buffer *buffer, const register_record *records,
                                       uint32_t count);
uint32_t *sceAgcCbSetUcRegistersDirect(command_buffer *buffer, const register_record *records,
                                       uint32_t count);
uint32_t *sceAgcDcbSetCxRegisterDirect(command_buffer *buffer, register_record record);
uint32_t *sceAgcDcbSetShRegisterDirect(command_buffer *buffer, register_record record);
uint32_t *sceAgcDcbSetUcRegisterDirect(command_buffer *buffer, register_record record);

/* draw_packets.c */
uint32_t *sceAgcDcbSetIndexSize(command_buffer *buffer, uint8_t size, uint8_t cache);
uint32_t *sceAgcDcbSetIndexBuffer(command_buffer *buffer, uint64_t indices);
uint32_t *sceAgcDcbSetIndexCount(command_buffer *buffer, uint32_t count);
uint32_t *sceAgcDcbSetNumInstances(command_buffer *buffer, uint32_t count);
uint32_t *sceAgcDcbDrawIndexAuto(command_buffer *buffer, uint32_t count, uint64_t modifier);
uint32_t *sceAgcDcbDrawIndex(command_buffer *buffer, uint32_t count, uint64_t indices,
                             uint64_t modifier);
uint32_t *sceAgcDcbDrawIndexOffset(command_buffer *buffer, uint32_t first, uint32_t count,
                                   uint64_t modifier);
uint32_t *sceAgcDcbSetBaseIndirectArgs(command_buffer *buffer, uint32_t for_compute,
                                       uint64_t arguments);
uint32_t *sceAgcDcbDrawIndirect(command_buffer *buffer, uint32_t offset, uint64_t modifier);
uint32_t *sceAgcDcbDrawIndexIndirect(command_buffer *buffer, uint32_t offset, uint64_t modifier);
uint32_t *sceAgcDcbDrawIndirectMulti(command_buffer *buffer, uint32_t offset,
                                     uint32_t count_in_memory, uint32_t count,
                                     uint64_t count_address, uint32_t stride, uint64_t modifier);
uint32_t *sceAgcDcbDrawIndexIndirectMulti(command_buffer *buffer, uint32_t offset,
                                          uint32_t count_in_memory, uint32_t count,
                                          uint64_t count_address, uint32_t stride,
                                          uint64_t modifier);
uint32_t *sceAgcCbDispatch(command_buffer *buffer, uint32_t x, uint32_t y, uint32_t z,
                           uint32_t modifier);
uint32_t *sceAgcDcbDispatchIndirect(command_buffer *buffer, uint32_t offset, uint32_t modifier);
uint32_t *sceAgcAcbDispatchIndirect(command_buffer *buffer, uint64_t arguments, uint32_t modifier);

/* memory_packets.c */
uint32_t *sceAgcDcbEventWrite(command_buffer *buffer, uint8_t event, uint64_t address);
uint32_t *sceAgcCbReleaseMem(command_buffer *buffer, uint8_t event, uint16_t cache_control,
                             uint8_t destination, uint8_t cache, uint64_t address,
                             uint8_t data_kind, uint64_t data, uint16_t gds_offset,
                             uint16_t gds_size, uint8_t interrupt, uint32_t context_id);
uint32_t *sceAgcDcbAcquireMem(command_buffer *buffer, uint8_t engine, uint32_t targets,
                              uint32_t cache_control, uint64_t base, uint64_t size, uint32_t poll);
uint32_t *sceAgcAcbAcquireMem(command_buffer *buffer, uint32_t cache_control, uint64_t base,
                              uint64_t size, uint32_t poll);
uint32_t *sceAgcDcbDmaData(command_buffer *buffer, uint8_t engine, uint8_t to_select,
                           uint8_t to_cache, uint64_t to, uint8_t from_select, uint8_t from_cache,
                           uint64_t from, uint32_t bytes, uint8_t wait, uint8_t confirm,
                           uint8_t sync);
uint32_t *sceAgcAcbDmaData(command_buffer *buffer, uint8_t to_select, uint8_t to_cache, uint64_t to,
                           uint8_t from_select, uint8_t from_cache, uint64_t from, uint32_t bytes,
                           uint8_t wait, uint8_t confirm);
uint32_t *sceAgcDcbWriteData(command_buffer *buffer, uint8_t select, uint8_t cache,
                             uint64_t address, const void *data, uint32_t dwords,
                             uint8_t no_increment, uint8_t confirm);
uint32_t *sceAgcAcbWriteData(command_buffer *buffer, uint8_t select, uint8_t cache,
                             uint64_t address, const void *data, uint32_t dwords,
                             uint8_t no_increment, uint8_t confirm);
uint32_t *sceAgcDcbCopyData(command_buffer *buffer, uint8_t to_select, uint8_t to_cache,
                            uint64_t to, uint8_t from_select, uint8_t from_cache, uint64_t from,
                            uint8_t is_64_bit, uint8_t confirm);
uint32_t *sceAgcDcbWaitRegMem(command_buffer *buffer, uint8_t is_64_bit, uint8_t compare,
                              uint8_t operation, uint8_t cache, uint64_t address,
                              uint64_t reference, uint64_t mask, uint32_t poll);
uint32_t *sceAgcAcbWaitRegMem(command_buffer *buffer, uint8_t is_64_bit, uint8_t compare,
                              uint8_t cache, uint64_t address, uint64_t reference, uint64_t mask,
                              uint32_t poll);
uint32_t *sceAgcDcbStallCommandBufferParser(command_buffer *buffer);
uint32_t *sceAgcDcbGetLodStats(command_buffer *buffer, uint8_t cache, uint64_t address,
                               uint32_t bytes, uint32_t reset_count, uint8_t force_reset,
                               uint8_t report_and_reset, uint32_t interval);

/* flow_packets.c */
uint32_t *sceAgcCbNop(command_buffer *buffer, uint32_t dwords);
uint32_t *sceAgcDcbJump(command_buffer *buffer, uint8_t chain, uint8_t cache, uint64_t target,
                        uint32_t dwords);
uint32_t *sceAgcCbBranch(command_buffer *buffer, uint8_t mode, uint8_t compare, uint64_t address,
                         uint64_t mask, uint64_t reference, uint8_t then_cache,
                         uint64_t then_target, uint32_t then_dwords, uint8_t else_cache,
                         uint64_t else_target, uint32_t else_dwords);
uint32_t *sceAgcDcbCondExec(command_buffer *buffer, uint64_t address, uint32_t dwords);
uint32_t *sceAgcDcbSetPredication(command_buffer *buffer, uint8_t condition, uint8_t operation,
                                  uint8_t wait, uint64_t address);
uint32_t *sceAgcDcbRewind(command_buffer *buffer, uint32_t valid);
uint32_t *sceAgcDcbResetQueue(command_buffer *buffer);
uint32_t *sceAgcDcbPushMarker(command_buffer *buffer, const char *text);
uint32_t *sceAgcDcbPopMarker(command_buffer *buffer);
uint32_t *sceAgcDcbSetFlip(command_buffer *buffer, int handle, int index, uint32_t mode,
                           int64_t argument);
uint32_t *sceAgcDcbWaitUntilSafeForRendering(command_buffer *buffer, int handle, int index);

/* patches.c */
uint32_t sceAgcGetPacketSize(const uint32_t *packet);
uint32_t sceAgcCbNopGetSize(uint32_t dwords);
uint32_t sceAgcCbQueueEndOfPipeActionGetSize(void);
uint32_t sceAgcDcbAcquireMemGetSize(void);
uint32_t sceAgcDcbJumpGetSize(void);
uint32_t sceAgcDcbRewindGetSize(void);
int sceAgcGetDataPacketPayloadAddress_0090(uint32_t **payload, uint32_t *packet,
                                           int sets_registers);
int sceAgcSetPacketPredication(uint32_t *packet, uint8_t predicated);
int sceAgcSetRangePredication(uint32_t *packet, const uint32_t *end, uint8_t predicated);
int sceAgcDmaDataPatchSetSrcAddressOrOffsetOrImmediate(uint32_t *packet, uint64_t from);
int sceAgcDmaDataPatchSetDstAddressOrOffset(uint32_t *packet, uint64_t to);
int sceAgcWriteDataPatchSetAddressOrOffset(uint32_t *packet, uint64_t address);
int sceAgcQueueEndOfPipeActionPatchAddress(uint32_t *packet, uint64_t address);
int sceAgcWaitRegMemPatchAddress(uint32_t *packet, uint64_t address);
int sceAgcWaitRegMemPatchReference(uint32_t *packet, uint32_t reference);
int sceAgcJumpPatchSetTarget(uint32_t *packet, uint64_t target, uint32_t dwords);
int sceAgcCondExecPatchSetCommandAddress(uint32_t *packet, uint64_t address);
int sceAgcCondExecPatchSetEnd(uint32_t *packet, uint64_t end);
int sceAgcRewindPatchSetRewindState(uint32_t *packet, uint8_t valid);
int sceAgcSetCxRegIndirectPatchSetAddress(uint32_t *packet, uint64_t records);
int sceAgcSetCxRegIndirectPatchSetNumRegisters(uint32_t *packet, uint32_t count);
int sceAgcSetCxRegIndirectPatchAddRegisters(uint32_t *packet, uint32_t count);
int sceAgcSetShRegIndirectPatchSetAddress(uint32_t *packet, uint64_t records);
int sceAgcSetShRegIndirectPatchSetNumRegisters(uint32_t *packet, uint32_t count);
int sceAgcSetShRegIndirectPatchAddRegisters(uint32_t *packet, uint32_t count);
int sceAgcSetUcRegIndirectPatchSetAddress(uint32_t *packet, uint64_t records);
int sceAgcSetUcRegIndirectPatchSetNumRegisters(uint32_t *packet, uint32_t count);
int sceAgcSetUcRegIndirectPatchAddRegisters(uint32_t *packet, uint32_t count);

#endif
