/* Fixed-function state, decoded from registers into Vulkan's terms. Each decoder fails the device,
 * naming the register, for a state that the host cannot express. */
#ifndef AGATE_STATE_GRAPHICS_H
#define AGATE_STATE_GRAPHICS_H

#include "runtime/image/images.h"
#include "runtime/state/stages.h"

enum {
    MAX_VIEWPORTS = 16
};

/* PA_SC_CLIPRECT_RULE has a bit for each set of clip rectangles that a pixel can be inside. */
enum {
    CLIP_RULE_EVERYWHERE = 0xFFFF,
    CLIP_RULE_INSIDE_FIRST = 0xAAAA
};

/* The render targets that a draw uses, as the guest describes them. */
typedef struct target_state {
    uint32_t colour_used; /* One bit for each target. */
    uint32_t write_mask;  /* Four bits for each, in the order of the export. */
    /* The export that feeds each used target. */
    uint8_t exports[AGATE_MAX_TARGETS];
    bool dual_source;
    struct colour_registers colour[AGATE_MAX_TARGETS];
    VkImageAspectFlags depth_used;
    struct depth_registers depth;
} target_state;

/* The same on the host. An unused target is all zero. */
typedef struct attachments {
    struct target_view colour[AGATE_MAX_TARGETS];
    struct target_view depth;
    uint32_t colour_count; /* Up to the last that is used. */
    uint32_t guest_samples;
    VkSampleCountFlagBits samples;
    VkExtent2D extent;
    uint32_t layers;
} attachments;

/* These two are part of a pipeline's key, and have no padding. */
typedef struct blend_state {
    VkPipelineColorBlendAttachmentState targets[AGATE_MAX_TARGETS];
    VkBool32 logic_enable;
    VkLogicOp logic;
} blend_state;

typedef struct raster_state {
    VkPolygonMode polygon_mode;
    VkBool32 depth_clip;
    VkBool32 depth_clamp;
    VkBool32 last_vertex_provokes;
    VkLineRasterizationModeEXT line_mode;
    uint32_t stipple_factor; /* Zero for none. */
    uint32_t stipple_pattern;
    VkSampleMask sample_mask;
    uint32_t shaded_samples;
    VkBool32 alpha_to_coverage;
    VkBool32 places_samples;
    uint8_t sample_places[16]; /* x and y in four bits each: sixteenths from the pixel's corner. */
} raster_state;

/* All of a graphics pipeline but its shaders. It has no padding. */
typedef struct pipeline_state {
    VkFormat colour_formats[AGATE_MAX_TARGETS];
    uint32_t colour_count;
    VkFormat depth_format;
    VkFormat stencil_format;
    VkSampleCountFlagBits samples;
    VkPrimitiveTopology topology_class;
    blend_state blend;
    raster_state raster;
} pipeline_state;

typedef struct raster_dynamics {
    VkBool32 discard;
    VkCullModeFlags cull;
    VkFrontFace front;
    VkBool32 bias_enable;
    float bias_constant;
    float bias_clamp;
    float bias_slope;
    float line_width;
} raster_dynamics;

typedef struct depth_state {
    VkBool32 test;
    VkBool32 write;
    VkCompareOp compare;
    VkBool32 bounds_test;
    float bounds[2];
    VkBool32 stencil_test;
    VkStencilOpState faces[2]; /* Front, back. */
    VkImageAspectFlags written;
} depth_state;

typedef struct viewport_state {
    uint32_t count;
    VkViewport viewports[MAX_VIEWPORTS];
    VkRect2D scissors[MAX_VIEWPORTS];
    /* What the vertex module does to clip-space positions, for what a viewport cannot express. */
    float scale[3];
    float offset[3];
} viewport_state;

/* What reaches the rasteriser. */
typedef enum shape {
    SHAPE_POINTS = 1, /* The first three are also their number of vertices. */
    SHAPE_LINES,
    SHAPE_TRIANGLES,
    SHAPE_RECTANGLES,
} shape;

struct colour_registers state_colour_registers(const registers *regs, uint32_t target);
struct depth_registers state_depth_registers(const registers *regs);
void state_targets(const registers *regs, target_state *state);

/* False if the hardware would launch no pixel shader. */
bool state_pixel_stage(const registers *regs, const target_state *targets, const attachments *views,
                       shape drawn, stage_setup *setup);

/* Whether a CB_BLENDn_CONTROL is enabled and has a factor in that range. */
bool state_blend_uses(uint32_t control, uint32_t first_factor, uint32_t last_factor);

/* Whether the target's blend works on the host only with components in the order of the export. */
bool state_blend_needs_order(const registers *regs, const target_state *targets, uint32_t index,
                             const struct target_view *view);

bool state_blend(agate_device *device, const registers *regs, const target_state *targets,
                 const attachments *views, blend_state *state, float constants[4]);

bool state_depth(agate_device *device, const registers *regs, depth_state *state);

bool state_raster(agate_device *device, const registers *regs, const attachments *views,
                  shape drawn, raster_state *state, raster_dynamics *dynamics);

/* Whether PA_SC_AA_MASK differs between the pixels of a quad, which leaves it to the shader. */
bool state_mask_varies(const registers *regs, const attachments *views);

/* The pixels that all scissors leave to one viewport. */
bool state_scissor(agate_device *device, const registers *regs, uint32_t viewport,
                   VkExtent2D extent, VkRect2D *scissor);

bool state_viewports(agate_device *device, const registers *regs, VkExtent2D extent,
                     viewport_state *state);

/* Fills in all of `views` but the views themselves. */
bool state_measure_views(agate_device *device, const registers *regs, attachments *views);

/* Sets the formats and the sample count. */
void state_pipeline_views(const attachments *views, pipeline_state *state);

/* The finished state, for a pixel shader or for NULL. */
pipeline_state state_pipeline(const pipeline_state *decoded, shape drawn,
                              const agate_shader_info *pixel);

/* Whether a geometry stage must go between the vertex and the pixel shader, and which. */
bool state_bridge(const pipeline_state *state, shape drawn, const agate_shader_info *vertex,
                  const agate_linkage *linkage, agate_bridge_options *options);

#endif
