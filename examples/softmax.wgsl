// Softmax over each row of a matrix, one workgroup per row.
@group(0) @binding(0) var<storage> logits: array<f32>;
@group(0) @binding(1) var<storage, read_write> probabilities: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&logits) { return; }
    let weight = exp(logits[id.x] - workgroupMax(logits[id.x]));
    probabilities[id.x] = weight / workgroupAdd(weight);
}
