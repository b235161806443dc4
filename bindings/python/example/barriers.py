"""Links one shader for two devices, and prints what each link costs."""

import spirv_group

SOURCE = """
@group(0) @binding(0) var<storage, read_write> data: array<f32>;
override size = 256u;
@compute @workgroup_size(size)
fn main(@builtin(local_invocation_index) i: u32) { data[i] /= workgroupAdd(data[i]); }
"""

for size in (32, 256):
    linked = spirv_group.link(
        SOURCE, subgroup_size=32, assume_linear_layout=True, override={"size": size}
    )
    site = linked.report["sites"][0]
    print(f"{size} invocations: {site['strategy']}, with {site['barriers']} barriers")
