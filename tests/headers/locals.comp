#version 450
// Around one call, CALL, this has the kinds of local variable that an optimiser should remove.
#include "spirv_group.glsl"

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };

uint mixed(uint a, uint b) { return a ^ b; }
SPIRV_GROUP_OPERATOR(Mix, uint, mixed, 0u)
SPIRV_GROUP_ITEMS(uint, 2)

struct Range { uint first; uint count; };

void widen(inout Range range, uint by) {
    range.count += by;
}

void main() {
    Range range = Range(gl_LocalInvocationIndex, 1u);
    uvec2 pair;
    pair.x = data[range.first];
    pair.y = 3u;
    widen(range, pair.y);
    uint x = pair.x;
    CALL;
    data[range.first] = x + range.count;
}
