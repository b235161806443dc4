#version 450
// Kernels with a bounds check. With FLAG set it is a hand-written flag, and otherwise an early return.
#include "spirv_group.glsl"
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Input { uint seed; uint x[]; };
layout(binding = 1) writeonly buffer Output { uint y[]; };

#if FLAG
#define CHECK(condition) bool live = condition;
#define MASKED(value, identity) (live ? (value) : (identity))
#define IF_LIVE if (live)
#else
#define CHECK(condition) if (!(condition)) return;
#define MASKED(value, identity) (value)
#define IF_LIVE
#endif

float as_float(uint word) { return uintBitsToFloat(word >> 9 | 0x3f800000u); }

void main() {
  uint i = gl_GlobalInvocationID.x;
  uint count = 200u + (seed & 7u);
  CHECK(i < count)
#if KERNEL == 0 // a sum
  uint sum = workgroupAdd(MASKED(x[i], 0u));
  IF_LIVE y[i] = sum;
#elif KERNEL == 1 // a scan
  uint sum = workgroupExclusiveAdd(MASKED(x[i], 0u));
  IF_LIVE y[i] = sum;
#elif KERNEL == 2 // a softmax
  float logit = MASKED(as_float(x[i]), -3.0e38);
  float greatest = workgroupMax(logit);
  float weight = MASKED(logit - greatest + 2.0, 0.0);
  float total = workgroupAdd(weight);
  IF_LIVE y[i] = floatBitsToUint(weight * total);
#else // a loop of 8 to 11 sums
  uint sum = 0u;
  uint rounds = 8u + (seed & 3u);
  for (uint k = 0u; k < rounds; k++) sum ^= workgroupAdd(MASKED(x[i + k], 0u));
  IF_LIVE y[i] = sum;
#endif
}
