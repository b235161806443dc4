// Only the first subgroup shuffles, which OpenCL allows. Run one workgroup of 16.
// Expected: 1 0 3 2 5 4 7 6 8 9 10 11 12 13 14 15

__attribute__((intel_reqd_sub_group_size(8)))
kernel void first_subgroup_shuffles(global uint *out) {
  uint x = get_local_id(0);
  if (get_sub_group_id() == 0) x = sub_group_shuffle_xor(x, 1);
  out[get_local_id(0)] = x;
}
