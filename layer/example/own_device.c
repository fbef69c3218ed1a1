/* Runs a guest compute shader on this program's own Vulkan device, through VK_LAYER_AGATE_guest.
 *
 *     cc own_device.c -lvulkan && AGATE_GUEST=1 ./a.out
 *
 * It asks for no feature and does not link libagate. */
#include <agate/pm4.h>
#include <agate/registers.h>
#include <agate/vulkan.h>
#include <stdio.h>

enum {
    COMMANDS = 0x10000,
    CODE = COMMANDS + 0x400,
    RESULTS = COMMANDS + 0x800,
    THREADS = 8,
    WAVE32_FROM_ZERO = 0x8005,
};

static const uint32_t code[] = {
    0x16020100,             /* v_mul_u32_u24 v1, v0, v0 */
    0x34000082,             /* v_lshlrev_b32 v0, 2, v0 */
    0xDC708000, 0x00000100, /* global_store_dword v0, v1, s[0:1] */
    0xBF810000,             /* s_endpgm */
};

#define AGATE(name) AGATE_LAYER_FUNCTION(vkGetDeviceProcAddr, device, agate_##name)
#define SET_SH(name, count) pm4_header(PM4_SET_SH_REG, 1 + (count)), REG_##name - REG_BANK_SH

static bool run_guest(VkDevice device, agate_device *guest, agate_error *error) {
    /* clang-format off */
    const uint32_t packets[] = {
        SET_SH(COMPUTE_PGM_LO, 2), CODE >> 8, 0,
        SET_SH(COMPUTE_PGM_RSRC1, 2), 1, field_make(COMPUTE_PGM_RSRC2__USER_SGPR, 2),
        SET_SH(COMPUTE_NUM_THREAD_X, 3), THREADS, 1, 1,
        SET_SH(COMPUTE_USER_DATA_0, 2), RESULTS, 0,
        pm4_header(PM4_DISPATCH_DIRECT, 4), 1, 1, 1, WAVE32_FROM_ZERO,
    };
    /* clang-format on */
    agate_command_buffer buffer = {COMMANDS, sizeof packets / sizeof packets[0]};
    agate_submit_info submit = {.buffers = &buffer, .buffer_count = 1};
    agate_mapping page = {.address = COMMANDS,
                          .size = AGATE_PAGE_SIZE,
                          .access = AGATE_ACCESS_ALL,
                          .gpu_address_only = true};
    agate_queue *queue;
    uint64_t serial;
    uint32_t results[THREADS];
    if (AGATE(memory_create)(guest, -1, page.size, &page.memory, error) ||
        AGATE(map)(guest, &page, error) || AGATE(write)(guest, CODE, code, sizeof code, error) ||
        AGATE(write)(guest, COMMANDS, packets, sizeof packets, error) ||
        AGATE(queue_create)(guest, AGATE_QUEUE_COMPUTE, &queue, error) ||
        AGATE(submit)(queue, &submit, &serial, error) || AGATE(wait)(queue, serial, error) ||
        AGATE(read)(guest, RESULTS, results, sizeof results, error))
        return false;
    for (int i = 0; i < THREADS; i++)
        printf("%u%c", results[i], i + 1 < THREADS ? ' ' : '\n');
    return true;
}

static int use_device(VkDevice device) {
    PFN_vkCreateGuestDeviceAGATE create =
        (PFN_vkCreateGuestDeviceAGATE)vkGetDeviceProcAddr(device, "vkCreateGuestDeviceAGATE");
    if (!create) {
        fputs("VK_LAYER_AGATE_guest is not loaded; set AGATE_GUEST=1\n", stderr);
        return AGATE_BAD_INPUT;
    }
    agate_device *guest;
    agate_error error = {0};
    if (create(device, &(agate_device_options){0}, &guest, &error) ||
        !run_guest(device, guest, &error))
        fprintf(stderr, "%s\n", error.message);
    AGATE(device_destroy)(guest);
    return error.status;
}

int main(void) {
    const float priority = 1;
    VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    VkDeviceQueueCreateInfo queue_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueCount = 1,
                                          .pQueuePriorities = &priority};
    VkDeviceCreateInfo device_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                      .queueCreateInfoCount = 1,
                                      .pQueueCreateInfos = &queue_info};
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    uint32_t count = 1;
    if (vkCreateInstance(&instance_info, NULL, &instance) != VK_SUCCESS ||
        vkEnumeratePhysicalDevices(instance, &count, &physical) < VK_SUCCESS || count == 0 ||
        vkCreateDevice(physical, &device_info, NULL, &device) != VK_SUCCESS) {
        fputs("there is no Vulkan device\n", stderr);
        return AGATE_BAD_INPUT;
    }
    int status = use_device(device);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return status;
}
