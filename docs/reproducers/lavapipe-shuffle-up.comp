// A 64-bit shuffle up by a constant of 2 or more. Compile with `glslang -V --target-env vulkan1.1`.
// lavapipe 22.3.6 crashes in LLVM 15 as it compiles this, on a processor without AVX-512.
// It does not with a distance of 1, or of min(gl_SubgroupInvocationID, 2).
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require

layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer In { uint64_t given[]; };
layout(binding = 1) buffer Out { uint64_t result[]; };

void main() {
    result[gl_LocalInvocationIndex] = subgroupShuffleUp(given[gl_LocalInvocationIndex], 2);
}
