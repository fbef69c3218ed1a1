// Every workload has these bindings; job.c fills them.
layout(push_constant) uniform Push {
    uint side; // Of the picture, the texture or the square of elements.
};

#define SOURCE(type) layout(binding = 0, std430) restrict readonly buffer Source { type source[]; }
#define RESULT(type) layout(binding = 1, std430) restrict buffer Result { type result[]; }
#define TEXTURE layout(binding = 2) uniform sampler2D image
#define PICTURE layout(binding = 3, rgba8) restrict writeonly uniform image2D picture

// Groups come in rows, since one dimension may hold only 65,535 of them.
#define GROUP (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x)
#define THREAD (GROUP * gl_WorkGroupSize.x + gl_LocalInvocationID.x)
