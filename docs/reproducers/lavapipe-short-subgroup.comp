// A loop with barriers, whose count is loaded inside a branch. Compile with `glslang -V --target-env vulkan1.1`,
// and run one workgroup with every input word set to 2. The loop then has no trips, and each invocation should
// write its index. On lavapipe 22.3.6, invocations 32 to 38 write nothing.
//
// Inside a branch, the lanes that the short last subgroup lacks load 0, and so run the loop by themselves. That
// subgroup then meets more barriers than the others, and is dropped when they finish. Without the branch, or with
// 40 invocations, the results are right.
#version 450

layout(local_size_x = 39) in;
layout(binding = 0) buffer In { uint given[]; };
layout(binding = 1) buffer Out { uint result[]; };
shared uint tile[39];

void main() {
    uint index = gl_LocalInvocationIndex;
    uint value = index;
    if (given[1] == 2u) {
        uint trips = given[0] - 2u;
        for (uint trip = 0; trip < trips; trip++) {
            tile[index] = value;
            barrier();
            value += tile[0];
            barrier();
        }
    }
    result[index] = value;
}
