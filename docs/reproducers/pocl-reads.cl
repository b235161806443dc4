// A value that is read before a barrier takes what is written after it. Run one workgroup of 6, with
// data[i] = i. Expected: 1 0 3 2 5 4. PoCL 7.1 gives six 100s, unless POCL_PREGION_VALUE_REMAT=0.

kernel void read_then_overwrite(global uint *data) {
  local uint t[8];
  size_t i = get_local_id(0);
  t[i] = data[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  uint neighbour = t[i ^ 1];
  barrier(CLK_LOCAL_MEM_FENCE);
  t[i] = 100;
  barrier(CLK_LOCAL_MEM_FENCE);
  data[i] = neighbour;
}
