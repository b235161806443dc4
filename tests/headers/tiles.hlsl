// HLSL, and Slang too. The test puts the language's header before it.
#define PAIR 2
#define FEW 5
#define MANY 34
[[vk::binding(0)]] StructuredBuffer<uint> src;
[[vk::binding(1)]] RWStructuredBuffer<uint> dst;
#include "tiles.inc"
[shader("compute")] [numthreads(70, 1, 1)]
void main(uint i : SV_GroupIndex) { tiles(i, src[i], src[70], src[71]); }
