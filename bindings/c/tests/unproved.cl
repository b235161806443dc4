// The branch depends on each invocation's own data, so only the host knows that it is uniform.
kernel void unproved(global int *wanted, global int *sums) {
  size_t i = get_global_id(0);
  int count = 0;
  if (wanted[i] > 0) count = work_group_reduce_add(1);
  sums[i] = work_group_reduce_add(count);
}
