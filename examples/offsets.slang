// Turns each workgroup's sizes into offsets.
#include "spirv_group.slang"

[[vk::binding(0)]] StructuredBuffer<uint> sizes;
[[vk::binding(1)]] RWStructuredBuffer<uint> offsets;

[shader("compute")]
[numthreads(100, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  offsets[id.x] = workgroupExclusiveAdd(sizes[id.x]);
}
