// On Intel's CPU runtime 2026.2, a 16x2 workgroup gives a wrong sum where 496 is right. Build with
//   clang-22 -cl-std=CL2.0 --target=spirv64 -O0 -c
// which keeps both helpers as calls. With one level of calls, or at -O2, the sum is right.

uint inner(local uint *t, uint x) {
  t[get_local_linear_id()] = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint sum = 0;
  for (uint i = 0; i < 32; i++) sum += t[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  return sum;
}

uint outer(local uint *t, uint x) { return inner(t, x); }

kernel void nested(global uint *unused, global uint *sums) {
  local uint t[32];
  size_t i = get_local_linear_id();
  sums[i] = outer(t, i);
}
