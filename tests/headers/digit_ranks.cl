// The end of extras.inc, in OpenCL C.
#include "spirv_group_opencl.h"
SPIRV_GROUP_ITEMS(int, 2)

kernel void extras(global uint *src, global uint *dst) {
  uint i = get_local_id(0), x = src[i], stride = src[70], count, offset, ranks[2];
  dst += 48 * i;
  dst[42] = work_group_digit_rank(x, &count, &offset, 2, 4);
  dst[43] = count, dst[44] = offset;
  int keys[2] = {(int)x - 500, (int)(x % 7) - 3};
  work_group_partial_digit_rank_striped(keys, stride * stride, ranks, &count, &offset, 2);
  dst[45] = ranks[1], dst[46] = count, dst[47] = offset;
}
