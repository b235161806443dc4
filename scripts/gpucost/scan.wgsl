// Ours, beside doubling.wgsl.
struct Counts { a: u32, b: u32, c: u32, d: u32, e: u32 }
fn combine(l: Counts, r: Counts) -> Counts { return Counts(l.a + r.a, l.b + r.b, l.c + r.c, l.d + r.d, l.e + r.e); }
@group(0) @binding(0) var<storage, read> src: array<Counts>;
@group(0) @binding(1) var<storage, read_write> dst: array<Counts>;

@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) i: u32, @builtin(workgroup_id) group: vec3u) {
  dst[group.x * 256u + i] = workgroupInclusiveScan(src[group.x * 256u + i], combine, Counts());
}
