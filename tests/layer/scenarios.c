/* scenarios NAME: the Vulkan programs that test_layers.py runs under the layers. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "agate/pm4.h"
#include "agate/vulkan.h"
#include "host.h"

enum {
    THREADS = 4,
    ROUNDS = 50
};

static struct host host;

/* The second of three dispatches never ends. */
static void spin(void) {
    VkCommandBuffer commands = host_begin(&host, host_pool(&host), VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    host_dispatch(&host, commands, "before", 2, false);
    host_dispatch(&host, commands, "a \"quoted\" \xFF", 1, true);
    host_dispatch(&host, commands, "after", 3, false);
    host_submit(&host, commands, VK_NULL_HANDLE);
    VK(vkQueueWaitIdle(host.queue));
}

static void spin_in_secondary(void) {
    VkCommandPool pool = host_pool(&host);
    VkCommandBuffer inner = host_begin(&host, pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    host_dispatch(&host, inner, "inner", 1, true);
    VK(vkEndCommandBuffer(inner));
    VkCommandBuffer commands = host_begin(&host, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkCmdExecuteCommands(commands, 1, &inner);
    host_submit(&host, commands, VK_NULL_HANDLE);
    VK(vkQueueWaitIdle(host.queue));
}

/* Work waits three seconds for the program itself, which is no hang. */
static void signal_late(void) {
    VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type, 0};
    VkSemaphoreSignalInfo signal = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .value = 1};
    VK(vkCreateSemaphore(host.device, &info, NULL, &signal.semaphore));
    VkCommandPool pool = host_pool(&host);
    VkCommandBuffer commands = host_begin(&host, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    host_dispatch(&host, commands, "late", 1, false);
    host_submit(&host, commands, signal.semaphore);
    nanosleep(&(struct timespec){.tv_sec = 3}, NULL);
    VK(vkSignalSemaphore(host.device, &signal));
    VK(vkQueueWaitIdle(host.queue));
    vkDestroyCommandPool(host.device, pool, NULL);
    vkDestroySemaphore(host.device, signal.semaphore, NULL);
}

static void *submit_rounds(void *unused) {
    static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < ROUNDS; i++) {
        VkCommandPool pool = host_pool(&host);
        VkCommandBuffer commands = host_begin(&host, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        host_dispatch(&host, commands, "round", 1, false);
        pthread_mutex_lock(&queue_lock);
        host_submit(&host, commands, VK_NULL_HANDLE);
        VK(vkQueueWaitIdle(host.queue));
        pthread_mutex_unlock(&queue_lock);
        vkDestroyCommandPool(host.device, pool, NULL);
    }
    return unused;
}

static void threads(void) {
    pthread_t all[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&all[i], NULL, submit_rounds, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

#define AGATE(name) AGATE_LAYER_FUNCTION(vkGetDeviceProcAddr, host.device, agate_##name)

/* The guest fills memory on the GPU while the program uses the same queue. */
static void share_queue(void) {
    enum {
        COMMANDS = 0x10000,
        FILLED = 0x20000,
        SIZE = 0x10000,
        FROM_DATA = 2 << 29
    };
    PFN_vkCreateGuestDeviceAGATE create =
        (PFN_vkCreateGuestDeviceAGATE)vkGetDeviceProcAddr(host.device, "vkCreateGuestDeviceAGATE");
    agate_device *guest;
    CHECK(create(host.device, &(agate_device_options){.validate = 1}, &guest, NULL) ==
          AGATE_BAD_INPUT);
    CHECK(!vkGetDeviceProcAddr(host.device, "vk_agate_no_such_function"));
    CHECK(
        !create(host.device, &(agate_device_options){.memory = AGATE_MEMORY_MIRROR}, &guest, NULL));
    agate_mapping pages = {.address = COMMANDS,
                           .size = 2ull * SIZE,
                           .access = AGATE_ACCESS_ALL,
                           .gpu_address_only = true};
    agate_queue *queue;
    CHECK(!AGATE(memory_create)(guest, -1, pages.size, &pages.memory, NULL));
    CHECK(!AGATE(map)(guest, &pages, NULL));
    CHECK(!AGATE(queue_create)(guest, AGATE_QUEUE_GRAPHICS, &queue, NULL));
    pthread_t program;
    CHECK(pthread_create(&program, NULL, submit_rounds, NULL) == 0);
    for (uint32_t value = 1; value <= ROUNDS; value++) {
        const uint32_t fill[] = {pm4_header(PM4_DMA_DATA, 6), FROM_DATA, value, 0, FILLED, 0, SIZE};
        agate_submit_info submit = {.buffers = &(agate_command_buffer){COMMANDS, sizeof fill / 4},
                                    .buffer_count = 1};
        uint64_t serial;
        uint32_t last;
        CHECK(!AGATE(write)(guest, COMMANDS, fill, sizeof fill, NULL));
        CHECK(!AGATE(submit)(queue, &submit, &serial, NULL) && !AGATE(wait)(queue, serial, NULL));
        CHECK(!AGATE(read)(guest, FILLED + SIZE - 4, &last, 4, NULL) && last == value);
    }
    pthread_join(program, NULL);
    AGATE(device_destroy)(guest);

    /* Validation objects unless the program's own feature is still enabled. */
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .flags = VK_BUFFER_CREATE_SPARSE_BINDING_BIT,
                               .size = SIZE,
                               .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer sparse;
    VK(vkCreateBuffer(host.device, &info, NULL, &sparse));
    vkDestroyBuffer(host.device, sparse, NULL);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"spin", spin},
                     {"spin_in_secondary", spin_in_secondary},
                     {"signal_late", signal_late},
                     {"threads", threads},
                     {"share_queue", share_queue}};
    /* One structure that the guest layer must keep, between two that it must merge. */
    VkPhysicalDeviceTimelineSemaphoreFeatures timeline = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, NULL, VK_TRUE};
    VkDeviceGroupDeviceCreateInfo group = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO, .pNext = &timeline};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = &group,
                                          .features.sparseBinding = VK_TRUE};
    CHECK(argc == 2);
    host_create(&host, &features);
    CHECK(features.pNext == &group && group.pNext == &timeline && !timeline.pNext);
    for (size_t i = 0; i < sizeof scenarios / sizeof scenarios[0]; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    printf("%u\n", host.words->runs);
    host_destroy(&host);
    return 0;
}
