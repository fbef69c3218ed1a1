// Copies texels, or with SAMPLES each of their samples. The source's view reorders the components.
#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require

#ifdef SAMPLES
layout(set = 0, binding = 0) uniform texture2DMSArray heap[];
#define SAMPLE_OR_LEVEL gl_SampleID
#else
layout(set = 0, binding = 0) uniform texture2DArray heap[];
#define SAMPLE_OR_LEVEL 0
#endif

layout(push_constant) uniform CopyPush {
    uint source;
};

layout(location = 0) out vec4 colour;

void main() {
    colour = texelFetch(heap[source], ivec3(gl_FragCoord.xy, 0), SAMPLE_OR_LEVEL);
}
