// extras.inc, in OpenCL C. Its digit ranks are in digit_ranks.cl.
#include "spirv_group_opencl.h"
typedef struct { uint scale, shift; } Affine;
Affine compose(Affine a, Affine b) { return (Affine){a.scale * b.scale, a.shift * b.scale + b.shift}; }
SPIRV_GROUP_OPERATOR(compose, Affine, compose, ((Affine){1, 0}))
SPIRV_GROUP_OPERATOR_ITEMS(compose, Affine, 2)
SPIRV_GROUP_ITEMS(int, 2)
bool smaller(int a, int b) { return a * a < b * b; }
SPIRV_GROUP_COMPARATOR(size, int, Affine, 2, smaller)

kernel void extras(global uint *src, global uint *dst) {
  uint i = get_local_id(0), x = src[i], stride = src[70], total;
  dst += 48 * i;
  dst[0] = work_group_scan_exclusive_add(x, &total);
  dst[1] = total;
  float best;
  dst[2] = work_group_arg_max(x % 16 - 20.0f, i, &best);
  dst[3] = (int)best;
  dst[4] = work_group_row_reduce_min((int)x - 500, 8);
  dst[5] = work_group_row_scan_exclusive_add(x, stride);
  dst[6] = work_group_column_reduce_max(x, stride);
  dst[7] = work_group_rank(x, 3);
  dst[8] = work_group_histogram(x % 100);
  Affine whole;
  dst[9] = work_group_scan_exclusive_compose((Affine){x | 1, i}, &whole).shift;
  dst[10] = whole.shift;
  dst[11] = work_group_reduce_compose((Affine){3, x}).shift;

  int a = (int)x - 500, b = (int)(x % 7) - 3, sum;
  int scanned[2] = {a, b}, most[2] = {a, b}, up[2] = {a, b}, down[2] = {a, b};
  uint values[2] = {2 * i, 2 * i + 1};
  work_group_scan_inclusive_add_items(scanned, &sum);
  dst[12] = scanned[0], dst[13] = scanned[1], dst[14] = sum;
  work_group_max_each(most);
  dst[15] = most[0], dst[16] = most[1];
  work_group_sort(up, values);
  dst[17] = up[0], dst[18] = up[1], dst[19] = values[0], dst[20] = values[1];
  work_group_sort_descending(down);
  dst[21] = down[0], dst[22] = down[1];
  dst[23] = work_group_scan_inclusive_min(a);

  dst[24] = work_group_segmented_scan_inclusive_add(x, x % 5 == 0);
  dst[25] = work_group_reverse_scan_exclusive_max(x);
  dst[26] = work_group_compact(x % 3 == 0, &total);
  dst[27] = total;
  dst[28] = work_group_strided_reduce_add(x, 8, 2);
  dst[29] = work_group_partial_reduce_add(x, stride);
  dst[30] = work_group_row_reduce_compose((Affine){3, x}, stride).shift;
  int top[2] = {a, b}, by_size[2] = {a, b}, striped[2] = {a, b};
  values[0] = 2 * i, values[1] = 2 * i + 1;
  work_group_top_k(top, values, stride);
  dst[31] = values[0], dst[32] = values[1];
  Affine pair[2] = {{3, 2 * i}, {3, 2 * i + 1}};
  work_group_sort_by_size(by_size, pair);
  dst[33] = pair[0].shift, dst[34] = pair[1].shift;
  work_group_scan_inclusive_compose_items(pair);
  dst[35] = pair[1].shift;
  work_group_blocked_to_striped(striped);
  dst[36] = striped[1];
  work_group_rank_striped(striped, values);
  dst[37] = values[1];
  uint offset;
  dst[38] = work_group_run_length_decode(x, x % 3 + 1, stride, &offset, &total);
  dst[39] = offset, dst[40] = total;
  dst[41] = work_group_weighted_histogram(x % 100, i);
}
