#version 450
#extension GL_GOOGLE_include_directive : require
#include "spirv_group.glsl"
layout(local_size_x = 70) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) writeonly buffer Out { uint dst[]; };
#include "extras.inc"
void main() { extras(gl_LocalInvocationIndex, src[gl_LocalInvocationIndex], src[70]); }
