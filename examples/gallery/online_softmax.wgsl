// Softmax over rows of 1,000, with the largest value and the sum found in one pass and one call.
@group(0) @binding(0) var<storage> logits: array<f32>;
@group(0) @binding(1) var<storage, read_write> probabilities: array<f32>;

const COLUMNS = 1000u;

// `sum` is the sum of exp(x - most).
struct Running { most: f32, sum: f32 }
const NOTHING = Running(-1e30, 0);

fn merge(a: Running, b: Running) -> Running {
    let most = max(a.most, b.most);
    return Running(most, a.sum * exp(a.most - most) + b.sum * exp(b.most - most));
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) i: u32) {
    let start = row.x * COLUMNS;
    var own = NOTHING;
    for (var column = i; column < COLUMNS; column += 128) {
        own = merge(own, Running(logits[start + column], 1));
    }
    let whole = workgroupReduce(own, merge, NOTHING);
    for (var column = i; column < COLUMNS; column += 128) {
        probabilities[start + column] = exp(logits[start + column] - whole.most) / whole.sum;
    }
}
