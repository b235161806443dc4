// tiles.inc, in OpenCL C.
#include "spirv_group_opencl.h"
typedef struct { uint low, high; } Span;
Span cover(Span a, Span b) { return (Span){min(a.low, b.low), max(a.high, b.high)}; }
SPIRV_GROUP_COMMUTATIVE_OPERATOR(cover, Span, cover, ((Span){1000, 0}))
SPIRV_GROUP_COMMUTATIVE_OPERATOR_ITEMS(cover, Span, 2)
uint first_of(uint a, uint b) { return a != 0 ? a : b; }
SPIRV_GROUP_OPERATOR(first, uint, first_of, 0)
SPIRV_GROUP_ITEMS(int, 2)
SPIRV_GROUP_ITEMS(uint, 5)
SPIRV_GROUP_ITEMS(float, 34)

__attribute__((reqd_work_group_size(70, 1, 1)))
kernel void tiles(global uint *src, global uint *dst) {
  uint i = get_local_id(0), x = src[i], stride = src[70], total, offset, greatest, top;
  dst += 28 * i;
  uint start = work_group_scan_exclusive_add(x % 4, &total);
  dst[0] = work_group_run_length_window(x, start, 0, &offset);
  uint winner = sub_group_arg_max(x, i, &greatest);
  uint lane = sub_group_top_k(x, 1, &top);
  dst[1] = src[winner] == greatest && greatest >= x && top == (lane == ~0u ? 0 : greatest);
  int runs[2] = {x, -x};
  uint starts[2] = {start, start + min(x % 4, 1u)}, offsets[2];
  work_group_run_length_window_items(runs, starts, stride, offsets);
  dst[2] = runs[1], dst[3] = offsets[1];
  if (i >= src[71]) return;

  dst[4] = work_group_row_reduce_cover((Span){x, x}, 8).low;
  Span spans[2] = {{x, x}, {i, i}};
  work_group_row_cover_each(spans, stride);
  dst[5] = spans[0].high, dst[6] = spans[1].low;
  uint sums[5] = {x, x + 1, x + 2, x + 3, x + 4}, most[5] = {x, x + 1, x + 2, x + 3, x + 4};
  work_group_row_add_each(sums, 8);
  dst[7] = sums[4];
  work_group_strided_max_each(most, 16, 2);
  dst[8] = most[1];
  int pair[2] = {x, -x}, least;
  work_group_column_min_each(pair, stride);
  dst[9] = pair[0], dst[10] = pair[1];

  dst[11] = work_group_row_arg_min((int)(x % 4) - 2, i, stride, &least);
  dst[12] = least;
  dst[13] = work_group_row_bottom_k(x, 3, 8, &top);
  float many[34], best;
  for (uint c = 0; c < 34; c++) many[c] = (x + 7 * c) % 23;
  dst[14] = work_group_row_top_k_items(many, stride, 16, &best);
  dst[15] = best;
  dst[16] = work_group_row_top_k_striped(many, 4, stride, &best);

  dst[17] = work_group_reverse_scan_exclusive_first(x % 3 * x, &total);
  dst[18] = total;
  dst[19] = work_group_reverse_scan_inclusive_add(x, &total);
  dst[20] = total;

  dst[21] = work_group_previous(x, stride);
  dst[22] = work_group_subtract_right(x, stride);
  dst[23] = work_group_flag_heads(x % 2);
  dst[24] = work_group_flag_tails(x % 2, 1u);
  uint is_tail[2];
  pair[0] = x % 2, pair[1] = x % 3;
  work_group_flag_tails_items(pair, is_tail);
  dst[25] = is_tail[0] + 2 * is_tail[1];
  work_group_subtract_left_items(pair, 5);
  dst[26] = pair[0];
  work_group_next_items(pair, 5);
  dst[27] = pair[0];
}
