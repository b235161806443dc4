// A 64-bit shuffle whose source lanes a driver can work out as it compiles. Define SHUFFLE as one.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint o[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    uint64_t x = uint64_t(a[i]) * 0x100000001ul;
    o[i] = uint((SHUFFLE(x, 2) + 1) >> 32);
}
