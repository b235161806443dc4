// Subtracts each workgroup's smallest value, then takes running sums. It runs at any workgroup
// size, on devices with or without OpenCL's optional work-group functions.
kernel void centre(global const int *in, global int *out) {
  size_t i = get_global_id(0);
  out[i] = work_group_scan_inclusive_add(in[i] - work_group_reduce_min(in[i]));
}
