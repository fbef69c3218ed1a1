// A multisampled source in the descriptor heap, seen as floats with FLOAT and otherwise as raw bits.
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require

#ifdef FLOAT
layout(set = 0, binding = 0) uniform texture2DMSArray heap[];
#else
layout(set = 0, binding = 0) uniform utexture2DMSArray heap[];
#endif
