/* libSceAgc's table, and its calls that build nothing. */
#include "agc.h"

#include "hle/process/calls.h"
#include "shaders.h"

/* Titles pass it a version, or a pointer and a version, and both work on a console, so it reads
 * neither. The queues are made by their first submits. */
static int sceAgcInit(void) {
    return 0;
}

static int sceAgcInit_0090(uint32_t *state, uint32_t version) {
    if (state) {
        state[0] = version;
        state[1] = 0; /* No optional features. */
    }
    return 0;
}

/* It offers the system a place to suspend the GPU, which Agate never does. */
static int sceAgcSuspendPoint(void) {
    return 0;
}

/* Agate is the base console, not the Pro. */
static uint64_t sceAgcGetIsTrinityMode(void) {
    return 0;
}

static void sceAgcDebugRaiseException(uint32_t id) {
    call_fail("the title raised the graphics exception 0x%X", id);
}

const library_export agc_exports[] = {
    EXPORT(sceAgcInit),
    EXPORT(sceAgcInit_0090),
    EXPORT(sceAgcSuspendPoint),
    EXPORT(sceAgcGetIsTrinityMode),
    EXPORT(sceAgcDebugRaiseException),

    EXPORT(sceAgcGetRegisterDefaults),
    EXPORT(sceAgcGetRegisterDefaults2),
    EXPORT(sceAgcGetRegisterDefaults2Internal),
    EXPORT(sceAgcCreateShader),
    EXPORT(sceAgcGetFusedShaderSize_0080),
    EXPORT(sceAgcFuseShaderHalves),
    EXPORT(sceAgcFuseShaderHalves_0200),
    EXPORT(sceAgcCreateInterpolantMapping),
    EXPORT(sceAgcCreatePrimState),
    EXPORT(sceAgcUpdatePrimState),
    EXPORT(sceAgcLinkShaders),
    EXPORT_AS(sceAgcCreateInterpolantMapping_0100, sceAgcCreateInterpolantMapping),

    EXPORT(sceAgcDcbSetCxRegistersIndirect),
    EXPORT(sceAgcDcbSetShRegistersIndirect),
    EXPORT(sceAgcDcbSetUcRegistersIndirect),
    EXPORT(sceAgcCbSetShRegisterRangeDirect),
    EXPORT(sceAgcCbSetShRegistersDirect),
    EXPORT(sceAgcCbSetUcRegistersDirect),
    EXPORT(sceAgcDcbSetCxRegisterDirect),
    EXPORT(sceAgcDcbSetShRegisterDirect),
    EXPORT(sceAgcDcbSetUcRegisterDirect),

    EXPORT(sceAgcDcbSetIndexSize),
    EXPORT(sceAgcDcbSetIndexBuffer),
    EXPORT(sceAgcDcbSetIndexCount),
    EXPORT(sceAgcDcbSetNumInstances),
    EXPORT(sceAgcDcbDrawIndexAuto),
    EXPORT(sceAgcDcbDrawIndex),
    EXPORT(sceAgcDcbDrawIndexOffset),
    EXPORT(sceAgcDcbSetBaseIndirectArgs),
    EXPORT(sceAgcDcbDrawIndirect),
    EXPORT(sceAgcDcbDrawIndexIndirect),
    EXPORT(sceAgcDcbDrawIndirectMulti),
    EXPORT(sceAgcDcbDrawIndexIndirectMulti),
    EXPORT(sceAgcCbDispatch),
    EXPORT(sceAgcDcbDispatchIndirect),
    EXPORT(sceAgcAcbDispatchIndirect),

    EXPORT(sceAgcDcbEventWrite),
    EXPORT_AS(sceAgcAcbEventWrite, sceAgcDcbEventWrite),
    EXPORT(sceAgcCbReleaseMem),
    EXPORT(sceAgcDcbAcquireMem),
    EXPORT(sceAgcAcbAcquireMem),
    EXPORT(sceAgcDcbDmaData),
    EXPORT(sceAgcAcbDmaData),
    EXPORT(sceAgcDcbWriteData),
    EXPORT(sceAgcAcbWriteData),
    EXPORT(sceAgcDcbCopyData),
    EXPORT(sceAgcDcbWaitRegMem),
    EXPORT(sceAgcAcbWaitRegMem),
    EXPORT(sceAgcDcbStallCommandBufferParser),
    EXPORT(sceAgcDcbGetLodStats),

    EXPORT(sceAgcCbNop),
    EXPORT(sceAgcDcbJump),
    EXPORT(sceAgcCbBranch),
    EXPORT(sceAgcDcbCondExec),
    EXPORT(sceAgcDcbSetPredication),
    EXPORT(sceAgcDcbRewind),
    EXPORT(sceAgcDcbResetQueue),
    EXPORT(sceAgcDcbPushMarker),
    EXPORT_AS(sceAgcAcbPushMarker, sceAgcDcbPushMarker),
    EXPORT(sceAgcDcbPopMarker),
    EXPORT_AS(sceAgcAcbPopMarker, sceAgcDcbPopMarker),
    EXPORT(sceAgcDcbSetFlip),
    EXPORT(sceAgcDcbWaitUntilSafeForRendering),

    EXPORT(sceAgcGetPacketSize),
    EXPORT(sceAgcCbNopGetSize),
    EXPORT(sceAgcCbQueueEndOfPipeActionGetSize),
    EXPORT(sceAgcDcbAcquireMemGetSize),
    EXPORT_AS(sceAgcAcbAcquireMemGetSize, sceAgcDcbAcquireMemGetSize),
    EXPORT(sceAgcDcbJumpGetSize),
    EXPORT(sceAgcDcbRewindGetSize),
    EXPORT(sceAgcGetDataPacketPayloadAddress_0090),
    EXPORT(sceAgcSetPacketPredication),
    EXPORT(sceAgcSetRangePredication),
    EXPORT(sceAgcDmaDataPatchSetSrcAddressOrOffsetOrImmediate),
    EXPORT(sceAgcDmaDataPatchSetDstAddressOrOffset),
    EXPORT(sceAgcWriteDataPatchSetAddressOrOffset),
    EXPORT(sceAgcQueueEndOfPipeActionPatchAddress),
    EXPORT(sceAgcWaitRegMemPatchAddress),
    EXPORT(sceAgcWaitRegMemPatchReference),
    EXPORT(sceAgcJumpPatchSetTarget),
    EXPORT(sceAgcCondExecPatchSetCommandAddress),
    EXPORT(sceAgcCondExecPatchSetEnd),
    EXPORT(sceAgcRewindPatchSetRewindState),
    EXPORT(sceAgcSetCxRegIndirectPatchSetAddress),
    EXPORT(sceAgcSetCxRegIndirectPatchSetNumRegisters),
    EXPORT(sceAgcSetCxRegIndirectPatchAddRegisters),
    EXPORT(sceAgcSetShRegIndirectPatchSetAddress),
    EXPORT(sceAgcSetShRegIndirectPatchSetNumRegisters),
    EXPORT(sceAgcSetShRegIndirectPatchAddRegisters),
    EXPORT(sceAgcSetUcRegIndirectPatchSetAddress),
    EXPORT(sceAgcSetUcRegIndirectPatchSetNumRegisters),
    EXPORT(sceAgcSetUcRegIndirectPatchAddRegisters),
    {0},
};
