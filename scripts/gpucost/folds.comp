// One benchmark kernel, with the workgroup sum written as ours and as experts write it.
//   glslang -V --target-env vulkan1.1 -DDESIGN=n -DSCAN=0|1 -DFLOAT=0|1 -DN=256 -DCALLS=16 folds.comp
// DESIGN 0: the bare OpGroup instruction, for the linker to fill in.
//        3: subgroup arithmetic, then the first subgroup combines the partials.
//        4: subgroup arithmetic, then every subgroup combines the partials.
//        5: as CUB and rocPRIM do it: the width is a constant (-DWIDTH=n), and every invocation adds
//           the few partials, unrolled. Calls take two banks in turn, so one barrier is enough.
// Designs 3 to 5 are right only for full subgroups laid out in invocation order.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_EXT_spirv_intrinsics : require
#if FLOAT
#define T float
#else
#define T uint
#endif
layout(local_size_x = N) in;
layout(binding = 0) buffer In { uint src[]; };
layout(binding = 1) buffer Out { T dst[]; };

#if DESIGN == 0
#if FLOAT
spirv_instruction(capabilities = [18], id = 265)
#else
spirv_instruction(capabilities = [18], id = 264)
#endif
T groupAdd(uint scope, spirv_literal int operation, T x);
T sum(T x) { return groupAdd(2u, SCAN, x); }
#elif DESIGN == 5
shared T slot[2][N / WIDTH];
uint bank = 0;
T sum(T x) {
  x = SCAN == 1 ? subgroupInclusiveAdd(x) : subgroupAdd(x);
  if (gl_SubgroupInvocationID == WIDTH - 1) slot[bank][gl_SubgroupID] = x;
  barrier();
  T total = slot[bank][0], before = T(0);
  [[unroll]] for (uint s = 1; s < N / WIDTH; s++) {
    if (s == gl_SubgroupID) before = total;
    total += slot[bank][s];
  }
  bank ^= 1;
  return SCAN == 1 ? before + x : total;
}
#else
shared T slot[N + 1];
T sum(T x) {
  uint i = gl_LocalInvocationIndex;
  uint lane = gl_SubgroupInvocationID, id = gl_SubgroupID;
  uint width = gl_SubgroupSize, count = gl_NumSubgroups;
#if DESIGN == 3
  x = subgroupInclusiveAdd(x);
  if (lane == width - 1) slot[id + 1] = x;
  barrier();
  if (id == 0) {
    T carry = T(0);
    for (uint s = 0; s < count; s += width) {
      bool live = s + lane < count;
      T upto = carry + subgroupInclusiveAdd(live ? slot[s + lane + 1] : T(0));
      if (live) slot[s + lane + 1] = upto;
      carry = subgroupShuffle(upto, width - 1);
    }
  }
  barrier();
  x = SCAN == 1 ? (id == 0 ? x : slot[id] + x) : slot[count];
  barrier();
#elif DESIGN == 4
  x = SCAN == 1 ? subgroupInclusiveAdd(x) : subgroupAdd(x);
  if (lane == width - 1) slot[id] = x;
  barrier();
  T part = T(0);
  for (uint s = lane; s < (SCAN == 1 ? id : count); s += width) part += slot[s];
  part = subgroupAdd(part);
  x = SCAN == 1 ? part + x : part;
  barrier();
#endif
  return x;
}
#endif

// Dependent sums, all exact in float, so that every design gives the same bits.
void main() {
  uint v = src[gl_GlobalInvocationID.x];
  T total = T(0);
  for (uint turn = 0; turn < CALLS; turn++) {
    T s = sum(T(v & 15u));
    total += s;
    v = v * 1664525u + uint(s) >> 3;
  }
  dst[gl_GlobalInvocationID.x] = total;
}
