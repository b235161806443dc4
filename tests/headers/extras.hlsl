// HLSL, and Slang too. The test puts the language's header before it.
[[vk::binding(0)]] StructuredBuffer<uint> src;
[[vk::binding(1)]] RWStructuredBuffer<uint> dst;
#include "extras.inc"
[shader("compute")] [numthreads(70, 1, 1)]
void main(uint i : SV_GroupIndex) { extras(i, src[i], src[70]); }
