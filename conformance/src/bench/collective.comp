// One benchmark kernel, with the workgroup sum written in each of the ways in use today.
//   glslang -V --target-env vulkan1.1 -DDESIGN=n -DSCAN=0|1 -DT=uint|float|float16_t|double -DFLOAT=0|1
// With -DBROADCAST or -DVOTE the collective is that instead, in designs 0 and 1, and for a vote 3.
// The benchmark fixes the specialisation constants before it links or runs anything.
// DESIGN 0: the bare OpGroup instruction, for the linker to fill in.
//        1: shared memory alone: a halving tree, or a doubling scan.
//        2: libclc's scheme: shuffle-up scan, then every invocation adds all partials.
//        3: subgroup arithmetic, then the first subgroup combines the partials.
//        4: subgroup arithmetic, then every subgroup combines the partials.
//        5: as CUB and rocPRIM do it: the width is a constant, and every invocation adds the few
//           partials, unrolled. Calls take two banks in turn, so one barrier is enough.
// Designs 2 to 5 are right only for full subgroups laid out in invocation order.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
layout(local_size_x_id = 0) in;
#define N gl_WorkGroupSize.x
layout(constant_id = 1) const uint CALLS = 16;
layout(constant_id = 2) const uint MASK = 15;
layout(constant_id = 3) const uint WIDTH = 32;
layout(binding = 0) buffer In { uint src[]; };
layout(binding = 1) buffer Out { uint dst[]; };

#if defined(BROADCAST) && DESIGN == 0
spirv_instruction(capabilities = [18], id = 263) T groupBroadcast(uint scope, T x, uint id);
T sum(T x) { return groupBroadcast(2u, x, 5u); }
#elif defined(BROADCAST)
shared T slot;
T sum(T x) {
  if (gl_LocalInvocationIndex == 5) slot = x;
  barrier();
  x = slot;
  barrier();
  return x;
}
#elif defined(VOTE) && DESIGN == 0
spirv_instruction(capabilities = [18], id = 262) bool groupAny(uint scope, bool x);
T sum(T x) { return T(groupAny(2u, x == 0)); }
#elif defined(VOTE)
shared uint flag;
T sum(T x) {
  if (gl_LocalInvocationIndex == 0) flag = 0;
  barrier();
  if (DESIGN == 1 ? x == 0 : subgroupAny(x == 0) && gl_SubgroupInvocationID == 0) atomicOr(flag, 1u);
  barrier();
  x = flag;
  barrier();
  return x;
}
#elif DESIGN == 0
#if FLOAT
spirv_instruction(capabilities = [18], id = 265)
#else
spirv_instruction(capabilities = [18], id = 264)
#endif
T groupAdd(uint scope, spirv_literal int operation, T x);
T sum(T x) { return groupAdd(2u, SCAN, x); }
#elif DESIGN == 5
shared T slot[2][(N + WIDTH - 1) / WIDTH];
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
#if DESIGN == 1
  slot[i] = x;
  barrier();
#if SCAN
  for (uint d = 1; d < N; d *= 2) {
    if (i >= d) x += slot[i - d];
    barrier();
    slot[i] = x;
    barrier();
  }
#else
  for (uint d = N / 2; d > 0; d /= 2) {
    if (i < d) slot[i] += slot[i + d];
    barrier();
  }
  x = slot[0];
  barrier();
#endif
#elif DESIGN == 2
  for (uint d = 1; d < width; d *= 2) {
    T below = subgroupShuffleUp(x, d);
    x += lane >= d ? below : T(0);
  }
  if (lane == width - 1) slot[id] = x;
  barrier();
  T before = T(0), total = T(0);
  for (uint s = 0; s < count; s++) {
    if (s == id) before = total;
    total += slot[s];
  }
  x = SCAN == 1 ? before + x : total;
  barrier();
#elif DESIGN == 3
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
  uint total = 0;
  for (uint turn = 0; turn < CALLS; turn++) {
    T s = sum(T(v & MASK));
    total += uint(s);
    v = v * 1664525u + uint(s) >> 3;
  }
  dst[gl_GlobalInvocationID.x] = total;
}
