/* libagate: runs a guest's PM4 command streams and RDNA shaders on Vulkan.
 *
 * A program makes a device, maps guest memory, submits PM4, waits, and reads a frame. Every
 * function may be called from any thread. In option structs, zero is the default. */
#ifndef AGATE_AGATE_H
#define AGATE_AGATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef AGATE_API
#ifdef __GNUC__
#define AGATE_API __attribute__((visibility("default")))
#else
#define AGATE_API
#endif
#endif

/* The values are also the exit statuses of the `agate` program. */
typedef enum agate_status {
    AGATE_OK = 0,
    AGATE_WRONG_RESULT = 1, /* A check failed, or a validation layer reported an error. */
    AGATE_BAD_INPUT = 2,    /* Bad usage or input, no usable driver, or a layer did not load. */
    AGATE_GUEST_FAULT = 3,  /* The guest faulted, or used something unsupported. */
    AGATE_HANG = 4,         /* Work did not finish in time, or the device was lost. */
} agate_status;

/* Filled by a call that fails. Every call accepts NULL in its place. */
typedef struct agate_error {
    agate_status status;
    char message[4096];
} agate_error;

/* Fills in `error`, for a front end's own failures. Returns `status`. */
#ifdef __GNUC__
__attribute__((format(printf, 3, 4)))
#endif
AGATE_API agate_status
agate_fail(agate_error *error, agate_status status, const char *format, ...);

/* ---- Devices ---- */

typedef struct agate_device agate_device;

typedef enum agate_memory_mode {
    AGATE_MEMORY_AUTO,   /* Import on a shared-memory device, otherwise mirror. */
    AGATE_MEMORY_IMPORT, /* The GPU works on the guest's own pages. */
    AGATE_MEMORY_MIRROR, /* The GPU works on device-local copies. */
} agate_memory_mode;

enum agate_validation {
    AGATE_VALIDATE_CORE = 1,
    AGATE_VALIDATE_SYNC = 2,
    AGATE_VALIDATE_GPU = 4,
};

typedef enum agate_log_level {
    AGATE_LOG_ERROR,
    AGATE_LOG_WARNING,
    AGATE_LOG_TRACE,
} agate_log_level;

/* The source file that an `export_folder` gets, beside its SPIR-V. */
#define AGATE_EXPORTED_PROGRAM "reproduce.c"

/* Strings are copied. */
typedef struct agate_device_options {
    const char *device; /* Part of a device's or driver's name, in any letter case. */
    uint32_t validate;  /* agate_validation bits. */
    agate_memory_mode memory;
    bool exact;      /* The hardware's bits for NaNs, denormals and v_mad_f32; slower. */
    bool wide_lanes; /* Never narrow a wave to the subgroup. */
    bool no_workarounds;
    bool resolves_faults;           /* The program calls agate_resolve_fault. */
    const char *skipped_workaround; /* The names of those to leave out, with commas between. */
    bool debug_info;                /* Guest disassembly in every module; implied by validation. */
    bool trace;                     /* Log every packet. */
    double timeout_seconds;     /* For each submit, not counting compilation. The default is 10. */
    const char *cache_folder;   /* NULL keeps no shaders or pipelines on disk. */
    const char *capture_path;   /* Records the guest's work to this file. */
    const char *renderdoc_path; /* Has RenderDoc capture the Vulkan work to this file. */
    bool renderdoc_waits;       /* For agate_renderdoc_mark. */
    /* The frames to record, from 0, as agate_end_frame counts them. No count takes them all. */
    uint32_t capture_first_frame;
    uint32_t capture_frames;
    /* Gets the report of failed work, and a capture of it if none was being recorded. Only the
     * newest 40 such files are kept. NULL writes nothing. */
    const char *failure_folder;
    const char *dump_folder;        /* Gets every shader, under its hash. */
    const char *replacement_folder; /* Its files run in place of the shaders that they name. */
    const char *export_folder;      /* Gets the last draw or dispatch as a plain Vulkan program. */
    /* Handle the process's crash signals, to treat a crash in the driver as a lost device. */
    bool catch_crashes;
    bool no_guards; /* No breadcrumbs, and no way to stop a guest's loop: to measure their cost. */
    /* Called once, from any thread, with `log_context` and what agate_device_report will give. */
    void (*on_failure)(void *context, const char *report);
    /* Called from any thread. NULL prints to standard error. */
    void (*log)(void *context, agate_log_level level, const char *message);
    void *log_context;
} agate_device_options;

AGATE_API agate_status agate_device_create(const agate_device_options *options,
                                           agate_device **device, agate_error *error);

/* Waits for submitted work. After a hang it leaves the Vulkan device alone, since destroying that
 * would block. The driver's threads may then still run, so end the process with _Exit: exit would
 * take their libraries' state from under them. Accepts NULL. */
AGATE_API void agate_device_destroy(agate_device *device);

/* The first failure of submitted work, else AGATE_WRONG_RESULT if validation has reported an error,
 * else AGATE_OK. A device whose work has failed runs nothing more. */
AGATE_API agate_status agate_device_status(agate_device *device, agate_error *error);

/* That failure as a JSON object, which docs/failures.md describes; NULL if there has been none.
 * Valid for the device's life. */
AGATE_API const char *agate_device_report(agate_device *device);

/* The mode in use, which is never AGATE_MEMORY_AUTO. */
AGATE_API agate_memory_mode agate_device_memory_mode(const agate_device *device);

/* The device and driver in words; valid for the device's life. */
AGATE_API const char *agate_device_name(const agate_device *device);

/* The strings are valid during the call to the visitor. */
typedef struct agate_device_info {
    const char *name;  /* As agate_device_name gives it, so it also selects the device. */
    const char *lacks; /* Why Agate cannot use it, or NULL. */
    bool software;
    bool preferred; /* It is the one that default options choose. */
} agate_device_info;

typedef void agate_device_visitor(void *context, const agate_device_info *info);

/* Visits every Vulkan device. Fails if there is no loader or no driver. */
AGATE_API agate_status agate_list_devices(agate_device_visitor *visit, void *context,
                                          agate_error *error);

/* A driver fault that Agate knows how to avoid. The strings are static. */
typedef struct agate_workaround {
    const char *name;
    const char *fault;
    bool active;
} agate_workaround;

/* Lists those that the device's driver needs, from index 0; false past the last. */
AGATE_API bool agate_device_workaround(const agate_device *device, size_t index,
                                       agate_workaround *workaround);

/* With `renderdoc_path`, RenderDoc captures from the device's creation, or with `renderdoc_waits`
 * from a call with `begin`. A call without it, or destroying the device, writes the file. It waits
 * for the GPU. */
AGATE_API agate_status agate_renderdoc_mark(agate_device *device, bool begin, agate_error *error);

/* ---- Guest memory ---- */

#define AGATE_PAGE_SIZE 4096u

/* Physical guest memory: a sparse file whose pages may be mapped at any number of addresses. */
typedef struct agate_memory agate_memory;

enum agate_access {
    AGATE_CPU_READ = 1,
    AGATE_CPU_WRITE = 2,
    AGATE_CPU_EXECUTE = 4,
    AGATE_GPU_READ = 16,
    AGATE_GPU_WRITE = 32,
    AGATE_ACCESS_ALL = AGATE_CPU_READ | AGATE_CPU_WRITE | AGATE_GPU_READ | AGATE_GPU_WRITE,
};

/* `fd` is a memfd of at least `size` bytes, which is duplicated, or -1 for a new zero-filled one.
 * Pages cost nothing until they are mapped and used. The memory lives as long as the device.
 *
 * The caller may map and write its own file anywhere, so Agate finds changes in it by comparing the
 * pages that a submit uses. With -1 the kernel reports them, which is faster. */
AGATE_API agate_status agate_memory_create(agate_device *device, int fd, uint64_t size,
                                           agate_memory **memory, agate_error *error);

/* Addresses, offsets and sizes are multiples of AGATE_PAGE_SIZE. */
typedef struct agate_mapping {
    agate_memory *memory;
    uint64_t offset;
    uint64_t address;
    uint64_t size;
    uint32_t access; /* agate_access bits. */
    /* By default the pages also appear at `address` in this process, replacing what was there, so
     * the caller must own that range. With this set the address exists for the GPU alone, and the
     * CPU uses agate_read and agate_write. */
    bool gpu_address_only;
} agate_mapping;

/* Replaces any mappings in the range. */
AGATE_API agate_status agate_map(agate_device *device, const agate_mapping *mapping,
                                 agate_error *error);

/* The range may cover parts of mappings, and holes. In this process it stays reserved. */
AGATE_API agate_status agate_unmap(agate_device *device, uint64_t address, uint64_t size,
                                   agate_error *error);

AGATE_API agate_status agate_protect(agate_device *device, uint64_t address, uint64_t size,
                                     uint32_t access, agate_error *error);

/* Copies at a guest address, seeing all that finished work has written, images included. */
AGATE_API agate_status agate_read(agate_device *device, uint64_t address, void *bytes, size_t size,
                                  agate_error *error);
AGATE_API agate_status agate_write(agate_device *device, uint64_t address, const void *bytes,
                                   size_t size, agate_error *error);

/* A tiled image that the GPU has drawn reaches guest memory only when its bytes are wanted. To read
 * one through a pointer, set `resolves_faults`, which makes its pages inaccessible until then, and
 * call this from the SIGSEGV handler, on a stack of 1 MiB or more. True means that the access can
 * be repeated; false, that the fault is the program's own. System calls fail on such pages instead.
 */
AGATE_API bool agate_resolve_fault(agate_device *device, uint64_t address, bool write);

/* ---- Queues ---- */

typedef struct agate_queue agate_queue;

typedef enum agate_queue_kind {
    AGATE_QUEUE_GRAPHICS,
    AGATE_QUEUE_COMPUTE,
} agate_queue_kind;

/* A queue has its own registers, which last from one submit to the next. It lives as long as the
 * device. */
AGATE_API agate_status agate_queue_create(agate_device *device, agate_queue_kind kind,
                                          agate_queue **queue, agate_error *error);

typedef struct agate_command_buffer {
    uint64_t address;
    uint32_t dwords;
} agate_command_buffer;

/* Callbacks run on the device's thread and must not wait for submitted work. They may use
 * agate_read, agate_write, agate_read_frame and agate_submit. */
typedef struct agate_submit_info {
    const agate_command_buffer *buffers;
    uint32_t buffer_count;
    /* A RELEASE_MEM that asks for an interrupt has completed. */
    void (*on_interrupt)(void *context, uint32_t context_id);
    /* The submit has finished and the CPU can see its writes, or it has failed. */
    void (*on_done)(void *context, agate_status status);
    void *context;
} agate_submit_info;

/* Returns at once. `serial`, if not NULL, receives the submit's number on its queue, from 1. */
AGATE_API agate_status agate_submit(agate_queue *queue, const agate_submit_info *info,
                                    uint64_t *serial, agate_error *error);

/* Blocks until that submit has finished or failed; the device's timeout bounds the wait. */
AGATE_API agate_status agate_wait(agate_queue *queue, uint64_t serial, agate_error *error);

/* Totals since the device was made. */
typedef struct agate_stats {
    uint64_t submits;
    uint64_t packets;
    uint64_t draws;
    uint64_t dispatches;
    uint64_t shaders_recompiled;
    uint64_t shaders_loaded; /* From the disk cache. */
    uint64_t pipelines;
    uint64_t pipelines_ahead;   /* Those of them that worker threads built. */
    uint64_t parse_nanoseconds; /* Parsing, preparing images, and recording. */
    uint64_t recompile_nanoseconds;
    uint64_t pipeline_nanoseconds;
    uint64_t upload_nanoseconds; /* Finding the pages that the CPU changed, and staging them. */
    uint64_t wait_nanoseconds;   /* Blocked until the GPU had finished something. */
    uint64_t gpu_nanoseconds;    /* By its own timestamps; it runs alongside all the others. */
    uint64_t uploaded_bytes;     /* By the mirror. */
    uint64_t read_back_bytes;
} agate_stats;

AGATE_API void agate_device_stats(agate_device *device, agate_stats *stats);

/* ---- Frames ---- */

typedef struct agate_frame {
    uint64_t address;
    uint32_t width;
    uint32_t height;
    uint32_t pitch;        /* In pixels, for a linear frame; 0 takes the hardware's alignment. */
    uint32_t swizzle_mode; /* SW_MODE: 0 linear, 27 64KB_R_X. */
    uint32_t colour_info;  /* FORMAT, NUMBER_TYPE and COMP_SWAP as in CB_COLOR_INFO; 0 is RGBA8. */
} agate_frame;

/* Copies a frame of 32-bit pixels as finished work left it, untiled but not converted, into
 * `width * height * 4` bytes. */
AGATE_API agate_status agate_read_frame(agate_device *device, const agate_frame *frame,
                                        void *pixels, agate_error *error);

/* Rows of opaque RGBA8 pixels, from the top. Free `pixels`. */
typedef struct agate_picture {
    uint8_t *pixels;
    uint32_t width;
    uint32_t height;
} agate_picture;

AGATE_API agate_status agate_read_picture(agate_device *device, const agate_frame *frame,
                                          agate_picture *picture, agate_error *error);

#define AGATE_DEPTH_TARGET 8u

/* What the queue's registers now bind as that colour target, or as the depth target. The picture
 * is all zero if they bind nothing, or write nothing to it. */
AGATE_API agate_status agate_read_target(agate_queue *queue, uint32_t target,
                                         agate_picture *picture, agate_error *error);

/* ---- Captures ---- */

/* Counts a frame. A capture keeps the picture of `shown`, which may be NULL. */
AGATE_API agate_status agate_end_frame(agate_device *device, const agate_frame *shown,
                                       agate_error *error);

/* Completes the file at `capture_path`, if that is still to do, and records no more. Otherwise
 * agate_device_destroy does so, and can only log a failure. */
AGATE_API agate_status agate_finish_capture(agate_device *device, agate_error *error);

#ifdef __cplusplus
}
#endif

#endif
