/* The device that guests are shown: a Navi 10. Mesa has no name for the console's own gfx1013, and
 * of its neighbours Navi 12 has dot-product instructions that it lacks, and Navi 14 has NGG off. */
#include <sys/param.h>

#include "client.h"

enum {
    GB_ADDR_CONFIG = 0x263E,
    /* Sixteen pipes interleaved at 256 bytes: the console's surface layout. */
    CONSOLE_ADDR_CONFIG = 0x00100044,
    COUNTER_KILOHERTZ = 100000,
    PAGE_BYTES = 4096,
};

#define HEAP_BYTES (AMDGPU_MEMORY_BYTES / 2)

/* The first call asks only for the length. */
static void give_text(const char *text, char *buffer, __kernel_size_t *length) {
    if (buffer)
        memcpy(buffer, text, MIN(*length, strlen(text)));
    *length = strlen(text);
}

int get_version(struct drm_version *version) {
    version->version_major = 3;
    version->version_minor = 40;
    version->version_patchlevel = 0;
    give_text("amdgpu", version->name, &version->name_len);
    give_text("0", version->date, &version->date_len);
    give_text("Agate", version->desc, &version->desc_len);
    return 0;
}

int get_capability(struct drm_get_cap *capability) {
    capability->value = capability->capability == DRM_CAP_SYNCOBJ ||
                        capability->capability == DRM_CAP_SYNCOBJ_TIMELINE;
    return 0;
}

static struct drm_amdgpu_info_device describe_device(void) {
    return (struct drm_amdgpu_info_device){
        .device_id = PCI_DEVICE_NAVI10,
        .external_rev = 1,
        .family = AMDGPU_FAMILY_NV,
        .num_shader_engines = 2,
        .num_shader_arrays_per_engine = 2,
        .gpu_counter_freq = COUNTER_KILOHERTZ,
        .cu_active_number = 40,
        .cu_bitmap = {{0x3FF, 0x3FF}, {0x3FF, 0x3FF}},
        .enabled_rb_pipes_mask = 0xFFFF,
        .num_rb_pipes = 16,
        .num_tcc_blocks = 16,
        .vram_type = AMDGPU_VRAM_TYPE_GDDR6,
        .vram_bit_width = 256,
        .virtual_address_alignment = PAGE_BYTES,
        .gart_page_size = PAGE_BYTES,
        .pte_fragment_size = 2 << 20,
        .virtual_address_offset = 2 << 20,
        .virtual_address_max = UINT64_C(1) << 33,
        /* Mesa allocates only from this range, and its first 4 GiB serve 32-bit pointers. */
        .high_va_offset = server.address_base,
        .high_va_max = server.address_base + AMDGPU_ADDRESS_SPACE_BYTES,
    };
}

static struct drm_amdgpu_info_hw_ip describe_ring(uint32_t type) {
    if (type >= RING_COUNT)
        return (struct drm_amdgpu_info_hw_ip){0};
    return (struct drm_amdgpu_info_hw_ip){
        .hw_ip_version_major = 10,
        .hw_ip_version_minor = 1,
        .ib_start_alignment = 32,
        .ib_size_alignment = 32,
        .available_rings = 1,
    };
}

int get_info(const struct drm_amdgpu_info *query) {
    union {
        uint32_t word;
        uint64_t number;
        struct drm_amdgpu_info_hw_ip ring;
        struct drm_amdgpu_info_device device;
        struct drm_amdgpu_info_vram_gtt sizes;
        struct drm_amdgpu_memory_info heaps;
    } answer;
    memset(&answer, 0, sizeof answer);
    const struct drm_amdgpu_heap_info heap = {HEAP_BYTES, HEAP_BYTES, 0, HEAP_BYTES / 4 * 3};
    switch (query->query) {
    case AMDGPU_INFO_ACCEL_WORKING: answer.word = 1; break;
    case AMDGPU_INFO_HW_IP_INFO: answer.ring = describe_ring(query->query_hw_ip.type); break;
    case AMDGPU_INFO_HW_IP_COUNT: answer.word = query->query_hw_ip.type < RING_COUNT; break;
    case AMDGPU_INFO_DEV_INFO: answer.device = describe_device(); break;
    case AMDGPU_INFO_MEMORY:
        answer.heaps = (struct drm_amdgpu_memory_info){heap, heap, heap};
        break;
    case AMDGPU_INFO_VRAM_GTT:
        answer.sizes = (struct drm_amdgpu_info_vram_gtt){HEAP_BYTES, HEAP_BYTES, HEAP_BYTES};
        break;
    case AMDGPU_INFO_READ_MMR_REG:
        if (query->read_mmr_reg.dword_offset != GB_ADDR_CONFIG)
            return -EINVAL;
        answer.word = CONSOLE_ADDR_CONFIG;
        break;
    case AMDGPU_INFO_TIMESTAMP:
        answer.number = (uint64_t)monotonic_nanoseconds() / (1000000 / COUNTER_KILOHERTZ);
        break;
    /* There is no firmware, and nothing is paged or accounted. */
    case AMDGPU_INFO_FW_VERSION:
    case AMDGPU_INFO_GDS_CONFIG:
    case AMDGPU_INFO_VRAM_USAGE:
    case AMDGPU_INFO_VIS_VRAM_USAGE:
    case AMDGPU_INFO_GTT_USAGE:
    case AMDGPU_INFO_NUM_BYTES_MOVED:
    case AMDGPU_INFO_NUM_EVICTIONS:
    case AMDGPU_INFO_NUM_VRAM_CPU_PAGE_FAULTS:
    case AMDGPU_INFO_VRAM_LOST_COUNTER: break;
    default: return -EINVAL;
    }
    memcpy(USER_POINTER(query->return_pointer), &answer, MIN(query->return_size, sizeof answer));
    return 0;
}
