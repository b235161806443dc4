#version 450
#extension GL_GOOGLE_include_directive : require
#include "spirv_group.glsl"
layout(local_size_x = 70) in;
layout(constant_id = 9) const int PAIR = 2;
layout(constant_id = 10) const int FEW = 5;
layout(constant_id = 11) const int MANY = 34;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) writeonly buffer Out { uint dst[]; };
#include "tiles.inc"
void main() { tiles(gl_LocalInvocationIndex, src[gl_LocalInvocationIndex], src[70], src[71]); }
