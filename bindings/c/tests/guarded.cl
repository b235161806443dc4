// The host makes the count a multiple of the workgroup's size, so this is valid on a driver's own collectives too.
kernel void guarded(global int *count, global int *sums) {
  size_t i = get_global_id(0);
  if (i >= (size_t)count[0]) return;
  sums[i] = work_group_reduce_add(1);
}
