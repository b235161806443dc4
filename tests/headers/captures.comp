// An operator with a loop and early returns, which reads what `main` has worked out.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "spirv_group.glsl"
layout(local_size_x = 70) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) writeonly buffer Out { uint dst[]; };
uint modulus, table[4];

uint add(uint a, uint b) {
  for (uint sum = a + b + table[min(a, 0u)]; ; sum -= modulus) {
    if (sum < src[70]) return sum;
  }
  return 0u;
}
SPIRV_GROUP_OPERATOR(Modular, uint, add, 0u)

void main() {
  modulus = src[70];
  for (uint at = 0u; at < 4u; at++) table[at] = at * modulus % 7u;
  uint x = table[src[gl_LocalInvocationIndex] % 4u], sum = 0u;
  for (uint turn = 0u; turn < 2u; turn++) sum += workgroupModular(x);
  dst[gl_LocalInvocationIndex] = sum;
}
