// Softmax over each row of a matrix, one workgroup per row.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "spirv_group.glsl"

layout(local_size_x = 100) in;
layout(binding = 0) readonly buffer Logits { float logits[]; };
layout(binding = 1) writeonly buffer Probabilities { float probabilities[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  // Subtracting the row's largest value keeps exp from overflowing.
  float weight = exp(logits[i] - workgroupMax(logits[i]));
  probabilities[i] = weight / workgroupAdd(weight);
}
