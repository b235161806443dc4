// Building this makes Intel's CPU runtime 2026.2 use freed memory, in its pass
// sycl-kernel-reduce-cross-barrier-values. The crash is certain with this environment:
//   MALLOC_PERTURB_=165 GLIBC_TUNABLES=glibc.malloc.tcache_count=0

#define STEP(k)                                              \
  if (n > (k)) { t[i] = x; barrier(CLK_LOCAL_MEM_FENCE); }   \
  x += t[j];                                                 \
  if (i > x) t[j] = i;
#define FIVE(k) STEP(k) STEP(k + 1) STEP(k + 2) STEP(k + 3) STEP(k + 4)

kernel void many_barriers(global uint *data, uint n) {
  local uint t[1024];
  uint i = get_local_id(0), j = i * 3 + 1, x = data[i];
  FIVE(0) FIVE(5) FIVE(10) FIVE(15) FIVE(20) FIVE(25)
  data[i] = x;
}
