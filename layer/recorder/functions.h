/* The device functions that the recorder calls or hooks, without their "vk". A row is a name, its
 * parameters and its arguments. */
#ifndef AGATE_RECORDER_FUNCTIONS_H
#define AGATE_RECORDER_FUNCTIONS_H

/* clang-format off */
#define OWN_FUNCTIONS(X) \
    X(AllocateMemory) X(BindBufferMemory) X(CmdPipelineBarrier) X(CmdSetCheckpointNV) \
    X(CmdWriteBufferMarkerAMD) X(CreateBuffer) X(CreateFence) X(DestroyBuffer) X(DestroyFence) \
    X(FreeMemory) X(GetBufferMemoryRequirements) X(GetDeviceFaultInfoEXT) \
    X(GetQueueCheckpointDataNV) X(MapMemory)

#define OBJECT_FUNCTIONS(X) \
    X(CreateComputePipelines) X(CreateGraphicsPipelines) X(CreateShaderModule) X(DestroyPipeline) \
    X(DestroyShaderModule) X(SetDebugUtilsObjectNameEXT)

#define COMMAND_FUNCTIONS(X) \
    X(AllocateCommandBuffers) X(BeginCommandBuffer) X(CmdBeginDebugUtilsLabelEXT) \
    X(CmdBindPipeline) X(CmdEndDebugUtilsLabelEXT) X(CmdExecuteCommands) X(CreateCommandPool) \
    X(DestroyCommandPool) X(FreeCommandBuffers)

#define SUBMIT_FUNCTIONS(X) X(QueueSubmit) X(QueueSubmit2) X(QueueSubmit2KHR)

/* Calls that can find the device lost. `owner` is the dispatchable handle. */
#define WAITS(X) \
    X(AcquireNextImageKHR, (VkDevice owner, VkSwapchainKHR a, uint64_t b, VkSemaphore c, VkFence d, \
      uint32_t *e), (owner, a, b, c, d, e)) \
    X(AcquireNextImage2KHR, (VkDevice owner, const VkAcquireNextImageInfoKHR *a, uint32_t *b), \
      (owner, a, b)) \
    X(DeviceWaitIdle, (VkDevice owner), (owner)) \
    X(GetEventStatus, (VkDevice owner, VkEvent a), (owner, a)) \
    X(GetFenceStatus, (VkDevice owner, VkFence a), (owner, a)) \
    X(GetQueryPoolResults, (VkDevice owner, VkQueryPool a, uint32_t b, uint32_t c, size_t d, \
      void *e, VkDeviceSize f, VkQueryResultFlags g), (owner, a, b, c, d, e, f, g)) \
    WITH_KHR(X, GetSemaphoreCounterValue, (VkDevice owner, VkSemaphore a, uint64_t *b), \
      (owner, a, b)) \
    X(QueueBindSparse, (VkQueue owner, uint32_t a, const VkBindSparseInfo *b, VkFence c), \
      (owner, a, b, c)) \
    X(QueuePresentKHR, (VkQueue owner, const VkPresentInfoKHR *a), (owner, a)) \
    X(QueueWaitIdle, (VkQueue owner), (owner)) \
    X(WaitForFences, (VkDevice owner, uint32_t a, const VkFence *b, VkBool32 c, uint64_t d), \
      (owner, a, b, c, d)) \
    WITH_KHR(X, WaitSemaphores, (VkDevice owner, const VkSemaphoreWaitInfo *a, uint64_t b), \
      (owner, a, b))

#define WITH_KHR(X, name, ...) X(name, __VA_ARGS__) X(name##KHR, __VA_ARGS__)

/* These rows go on with the command's role, and up to three arguments that a report shows. */
#define ONE_INFO(X, name, type, role) \
    X(name, (VkCommandBuffer cb, const type *a), (cb, a), role, ) \
    X(name##KHR, (VkCommandBuffer cb, const type *a), (cb, a), role, )

#define INDIRECT(X, name) \
    X(name, (VkCommandBuffer cb, VkBuffer a, VkDeviceSize b, uint32_t drawCount, uint32_t c), \
      (cb, a, b, drawCount, c), DRAW, drawCount)

#define INDIRECT_COUNT(X, name) \
    X(name, (VkCommandBuffer cb, VkBuffer a, VkDeviceSize b, VkBuffer c, VkDeviceSize d, \
      uint32_t maxDrawCount, uint32_t e), (cb, a, b, c, d, maxDrawCount, e), DRAW, maxDrawCount)

#define ACTIONS(X) \
    X(CmdDraw, (VkCommandBuffer cb, uint32_t vertexCount, uint32_t instanceCount, \
      uint32_t firstVertex, uint32_t a), (cb, vertexCount, instanceCount, firstVertex, a), \
      DRAW, vertexCount, instanceCount, firstVertex) \
    X(CmdDrawIndexed, (VkCommandBuffer cb, uint32_t indexCount, uint32_t instanceCount, \
      uint32_t firstIndex, int32_t a, uint32_t b), \
      (cb, indexCount, instanceCount, firstIndex, a, b), \
      DRAW, indexCount, instanceCount, firstIndex) \
    X(CmdDrawMeshTasksEXT, (VkCommandBuffer cb, uint32_t x, uint32_t y, uint32_t z), \
      (cb, x, y, z), DRAW, x, y, z) \
    INDIRECT(X, CmdDrawIndirect) \
    INDIRECT(X, CmdDrawIndexedIndirect) \
    INDIRECT(X, CmdDrawMeshTasksIndirectEXT) \
    INDIRECT_COUNT(X, CmdDrawIndirectCount) \
    INDIRECT_COUNT(X, CmdDrawIndirectCountKHR) \
    INDIRECT_COUNT(X, CmdDrawIndexedIndirectCount) \
    INDIRECT_COUNT(X, CmdDrawIndexedIndirectCountKHR) \
    INDIRECT_COUNT(X, CmdDrawMeshTasksIndirectCountEXT) \
    X(CmdDispatch, (VkCommandBuffer cb, uint32_t x, uint32_t y, uint32_t z), (cb, x, y, z), \
      DISPATCH, x, y, z) \
    WITH_KHR(X, CmdDispatchBase, (VkCommandBuffer cb, uint32_t a, uint32_t b, uint32_t c, \
      uint32_t x, uint32_t y, uint32_t z), (cb, a, b, c, x, y, z), DISPATCH, x, y, z) \
    X(CmdDispatchIndirect, (VkCommandBuffer cb, VkBuffer a, VkDeviceSize b), (cb, a, b), \
      DISPATCH, ) \
    X(CmdTraceRaysKHR, (VkCommandBuffer cb, const VkStridedDeviceAddressRegionKHR *a, \
      const VkStridedDeviceAddressRegionKHR *b, const VkStridedDeviceAddressRegionKHR *c, \
      const VkStridedDeviceAddressRegionKHR *d, uint32_t x, uint32_t y, uint32_t z), \
      (cb, a, b, c, d, x, y, z), PLAIN, x, y, z) \
    X(CmdBeginRenderPass, (VkCommandBuffer cb, const VkRenderPassBeginInfo *a, \
      VkSubpassContents b), (cb, a, b), BEGIN_PASS, ) \
    WITH_KHR(X, CmdBeginRenderPass2, (VkCommandBuffer cb, const VkRenderPassBeginInfo *a, \
      const VkSubpassBeginInfo *b), (cb, a, b), BEGIN_PASS, ) \
    ONE_INFO(X, CmdBeginRendering, VkRenderingInfo, rendering_role(a)) \
    X(CmdEndRenderPass, (VkCommandBuffer cb), (cb), END_PASS, ) \
    ONE_INFO(X, CmdEndRenderPass2, VkSubpassEndInfo, END_PASS) \
    WITH_KHR(X, CmdEndRendering, (VkCommandBuffer cb), (cb), END_PASS, ) \
    X(CmdBlitImage, (VkCommandBuffer cb, VkImage a, VkImageLayout b, VkImage c, VkImageLayout d, \
      uint32_t e, const VkImageBlit *f, VkFilter g), (cb, a, b, c, d, e, f, g), PLAIN, ) \
    X(CmdClearAttachments, (VkCommandBuffer cb, uint32_t a, const VkClearAttachment *b, \
      uint32_t c, const VkClearRect *d), (cb, a, b, c, d), PLAIN, ) \
    X(CmdClearColorImage, (VkCommandBuffer cb, VkImage a, VkImageLayout b, \
      const VkClearColorValue *c, uint32_t d, const VkImageSubresourceRange *e), \
      (cb, a, b, c, d, e), PLAIN, ) \
    X(CmdClearDepthStencilImage, (VkCommandBuffer cb, VkImage a, VkImageLayout b, \
      const VkClearDepthStencilValue *c, uint32_t d, const VkImageSubresourceRange *e), \
      (cb, a, b, c, d, e), PLAIN, ) \
    X(CmdCopyBuffer, (VkCommandBuffer cb, VkBuffer a, VkBuffer b, uint32_t c, \
      const VkBufferCopy *d), (cb, a, b, c, d), PLAIN, ) \
    X(CmdCopyBufferToImage, (VkCommandBuffer cb, VkBuffer a, VkImage b, VkImageLayout c, \
      uint32_t d, const VkBufferImageCopy *e), (cb, a, b, c, d, e), PLAIN, ) \
    X(CmdCopyImage, (VkCommandBuffer cb, VkImage a, VkImageLayout b, VkImage c, VkImageLayout d, \
      uint32_t e, const VkImageCopy *f), (cb, a, b, c, d, e, f), PLAIN, ) \
    X(CmdCopyImageToBuffer, (VkCommandBuffer cb, VkImage a, VkImageLayout b, VkBuffer c, \
      uint32_t d, const VkBufferImageCopy *e), (cb, a, b, c, d, e), PLAIN, ) \
    X(CmdCopyQueryPoolResults, (VkCommandBuffer cb, VkQueryPool a, uint32_t b, uint32_t c, \
      VkBuffer d, VkDeviceSize e, VkDeviceSize f, VkQueryResultFlags g), \
      (cb, a, b, c, d, e, f, g), PLAIN, ) \
    X(CmdFillBuffer, (VkCommandBuffer cb, VkBuffer a, VkDeviceSize b, VkDeviceSize c, uint32_t d), \
      (cb, a, b, c, d), PLAIN, ) \
    X(CmdResolveImage, (VkCommandBuffer cb, VkImage a, VkImageLayout b, VkImage c, \
      VkImageLayout d, uint32_t e, const VkImageResolve *f), (cb, a, b, c, d, e, f), PLAIN, ) \
    X(CmdUpdateBuffer, (VkCommandBuffer cb, VkBuffer a, VkDeviceSize b, VkDeviceSize c, \
      const void *d), (cb, a, b, c, d), PLAIN, ) \
    X(CmdWaitEvents, (VkCommandBuffer cb, uint32_t a, const VkEvent *b, VkPipelineStageFlags c, \
      VkPipelineStageFlags d, uint32_t e, const VkMemoryBarrier *f, uint32_t g, \
      const VkBufferMemoryBarrier *h, uint32_t i, const VkImageMemoryBarrier *j), \
      (cb, a, b, c, d, e, f, g, h, i, j), PLAIN, ) \
    WITH_KHR(X, CmdWaitEvents2, (VkCommandBuffer cb, uint32_t a, const VkEvent *b, \
      const VkDependencyInfo *c), (cb, a, b, c), PLAIN, ) \
    ONE_INFO(X, CmdBlitImage2, VkBlitImageInfo2, PLAIN) \
    ONE_INFO(X, CmdCopyBuffer2, VkCopyBufferInfo2, PLAIN) \
    ONE_INFO(X, CmdCopyBufferToImage2, VkCopyBufferToImageInfo2, PLAIN) \
    ONE_INFO(X, CmdCopyImage2, VkCopyImageInfo2, PLAIN) \
    ONE_INFO(X, CmdCopyImageToBuffer2, VkCopyImageToBufferInfo2, PLAIN) \
    ONE_INFO(X, CmdResolveImage2, VkResolveImageInfo2, PLAIN)

#define RECORDER_FUNCTIONS(X, ROW) \
    OWN_FUNCTIONS(X) OBJECT_FUNCTIONS(X) COMMAND_FUNCTIONS(X) SUBMIT_FUNCTIONS(X) WAITS(ROW) \
    ACTIONS(ROW)
/* clang-format on */

#endif
