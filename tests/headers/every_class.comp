// Uses every class of subgroup operation and every subgroup built-in, and writes 32 results.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_rotate : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint src[]; };
layout(binding = 1) writeonly buffer Out { uint dst[]; };

void main() {
  uint x = src[gl_LocalInvocationIndex], at = 32 * gl_LocalInvocationIndex, lane = gl_SubgroupInvocationID;
  uvec4 odd = subgroupBallot((x & 1) == 1) | uvec4(4, 0, 0, 0);
  dst[at++] = lane + 100 * gl_SubgroupID + 10000 * gl_NumSubgroups + 1000000 * gl_SubgroupSize;
  dst[at++] = uint(subgroupElect()) + 2 * uint(subgroupAll(x > 50)) + 4 * uint(subgroupAny(x > 950));
  dst[at++] = uint(subgroupAllEqual(x / 900));
  dst[at++] = subgroupAdd(x);
  dst[at++] = uint(subgroupInclusiveMin(int(x) - 500));
  dst[at++] = subgroupExclusiveXor(x);
  dst[at++] = uint(subgroupMax(vec2(x, lane)).x);
  dst[at++] = odd.x;
  dst[at++] = subgroupBallotBitCount(odd) + 100 * subgroupBallotExclusiveBitCount(odd) + 10000 * subgroupBallotInclusiveBitCount(odd);
  dst[at++] = subgroupBallotFindLSB(odd) + 100 * subgroupBallotFindMSB(odd);
  dst[at++] = uint(subgroupInverseBallot(odd)) + 2 * uint(subgroupBallotBitExtract(odd, x % 4));
  dst[at++] = gl_SubgroupEqMask.x + 3 * gl_SubgroupLtMask.x + 5 * gl_SubgroupLeMask.x;
  dst[at++] = subgroupBallotBitCount(gl_SubgroupGtMask) + 100 * subgroupBallotBitCount(gl_SubgroupGeMask);
  dst[at++] = subgroupBroadcast(x, 3) + 1000 * subgroupBroadcastFirst(x);
  dst[at++] = subgroupShuffle(x, x % gl_SubgroupSize);
  dst[at++] = subgroupShuffleXor(x, 3);
  uint below = subgroupShuffleUp(x, 2), above = subgroupShuffleDown(x, 1);
  dst[at++] = lane >= 2 ? below : 0;
  dst[at++] = lane + 1 < gl_SubgroupSize ? above : 0;
  dst[at++] = subgroupClusteredAdd(x, 4);
  dst[at++] = subgroupClusteredMax(x, 2);
  dst[at++] = subgroupQuadBroadcast(x, 2);
  dst[at++] = subgroupQuadSwapHorizontal(x) + 1000 * subgroupQuadSwapVertical(x) + 1000000 * subgroupQuadSwapDiagonal(x);
  dst[at++] = subgroupRotate(x, 3);
  dst[at++] = subgroupClusteredRotate(x, 1, 4);
#if DIVERGE
  if (x % 3 != 0) {
    dst[at++] = subgroupExclusiveAdd(x);
    dst[at++] = subgroupMin(x);
    dst[at++] = subgroupBallot(x > 300).x;
    dst[at++] = subgroupBroadcastFirst(x);
    dst[at++] = uint(subgroupElect()) + 2 * uint(subgroupAll(x > 100));
    dst[at++] = subgroupClusteredAdd(x, 4);
  }
#endif
}
