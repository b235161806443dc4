// The collectives beyond reduce and scan, as ours and as an expert writes them for one width.
//   KERNEL 0: argmax. 1: an operator on three floats. 2: a row sum. 3: a four-item scan. 
//   DESIGN 0: ours. 4: a lane reads each partial. 5: every invocation reads them all, unrolled.
// The rivals take two banks in turn, so they need one barrier for each call.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_GOOGLE_include_directive : require
#if DESIGN == 0
#include "spirv_group.glsl"
#endif
layout(local_size_x = N) in;
layout(binding = 0) buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };

vec3 merge(vec3 a, vec3 b) { return vec3(a.x + b.x, max(a.y, b.y), a.z + b.z); }

#if DESIGN == 0
SPIRV_GROUP_OPERATOR(Merge, vec3, merge, vec3(0))
SPIRV_GROUP_ITEMS(uint, 4)
#else
const uint WAVES = N / WIDTH;
#define lane gl_SubgroupInvocationID
uint bank = 0;
shared vec3 triples[2][WAVES];
shared uvec2 pairs[2][WAVES];
shared uint words[2][WAVES];

uint workgroupArgMax(float x, uint index, out float best) {
  best = subgroupMax(x);
  index = subgroupMin(x == best ? index : ~0u);
  bank ^= 1;
  if (lane == 0) pairs[bank][gl_SubgroupID] = uvec2(floatBitsToUint(best), index);
  barrier();
  uvec2 pair = pairs[bank][DESIGN == 4 ? lane % WAVES : 0];
  x = best = uintBitsToFloat(pair.x), index = pair.y;
#if DESIGN == 4
  best = subgroupClusteredMax(x, WAVES);
  index = subgroupClusteredMin(x == best ? index : ~0u, WAVES);
#else
  [[unroll]] for (uint s = 1; s < WAVES; s++) {
    pair = pairs[bank][s], x = uintBitsToFloat(pair.x);
    if (x > best || x == best && pair.y < index) best = x, index = pair.y;
  }
#endif
  return index;
}

vec3 workgroupMerge(vec3 x) {
  [[unroll]] for (uint d = 1; d < WIDTH; d *= 2) x = merge(x, subgroupShuffleXor(x, d));
  bank ^= 1;
  if (lane == 0) triples[bank][gl_SubgroupID] = x;
  barrier();
  x = triples[bank][DESIGN == 4 ? lane % WAVES : 0];
#if DESIGN == 4
  [[unroll]] for (uint d = 1; d < WAVES; d *= 2) x = merge(x, subgroupShuffleXor(x, d));
#else
  [[unroll]] for (uint s = 1; s < WAVES; s++) x = merge(x, triples[bank][s]);
#endif
  return x;
}

uint workgroupRowAdd(uint x, uint) {
#if LENGTH <= WIDTH
  return subgroupClusteredAdd(x, LENGTH);
#else
  const uint EACH = LENGTH / WIDTH;
  x = subgroupAdd(x);
  bank ^= 1;
  if (lane == 0) words[bank][gl_SubgroupID] = x;
  barrier();
  uint first = gl_SubgroupID / EACH * EACH;
  if (DESIGN == 4) return subgroupClusteredAdd(words[bank][first + lane % EACH], EACH);
  x = 0;
  [[unroll]] for (uint s = 0; s < EACH; s++) x += words[bank][first + s];
  return x;
#endif
}

void workgroupExclusiveAddItems(inout uint x[4], out uint total) {
  uint own = x[0] + x[1] + x[2] + x[3], upto = subgroupInclusiveAdd(own), before = 0;
  bank ^= 1;
  if (lane == WIDTH - 1) words[bank][gl_SubgroupID] = upto;
  barrier();
#if DESIGN == 4
  uint part = words[bank][lane % WAVES];
  total = subgroupClusteredAdd(part, WAVES);
  before = subgroupClusteredAdd(lane % WAVES < gl_SubgroupID ? part : 0, WAVES);
#else
  total = 0;
  [[unroll]] for (uint s = 0; s < WAVES; s++) {
    if (s == gl_SubgroupID) before = total;
    total += words[bank][s];
  }
#endif
  before += upto - own;
  x = uint[](before, before + x[0], before + x[0] + x[1], before + x[0] + x[1] + x[2]);
}
#endif

void main() {
  uint i = gl_GlobalInvocationID.x;

  uint v = src[i], total = 0;
  for (uint turn = 0; turn < CALLS; turn++) {
    uint x[4] = uint[](v & 15u, v >> 4 & 15u, v >> 8 & 15u, v >> 12 & 15u), s;
#if KERNEL == 0
    float best;
    s = workgroupArgMax(float(x[0]), gl_LocalInvocationIndex, best);
    s += uint(best);
#elif KERNEL == 1
    vec3 merged = workgroupMerge(vec3(x[0], x[1], x[2]));
    s = uint(merged.x + merged.y + merged.z);
#elif KERNEL == 2
    s = workgroupRowAdd(x[0], LENGTH);
#else
    workgroupExclusiveAddItems(x, s);
    s += x[0] + x[1] + x[2] + x[3];
#endif
    total += s;
    v = v * 1664525u + s >> 3;
  }
  dst[i] = total;
}
