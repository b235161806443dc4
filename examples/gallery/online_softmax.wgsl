// Softmax over rows of 1,000, with the largest value and the sum found in one pass and one call.
@group(0) @binding(0) var<storage> logits: array<f32>;
@group(0) @binding(1) var<storage, read_write> probabilities: array<f32>;

const COLUMNS = 1000u;

// `sum` is the sum of exp(x - maximum).
struct Running { maximum: f32, sum: f32 }
const IDENTITY = Running(-1e30, 0);

fn merge(a: Running, b: Running) -> Running {
    let maximum = max(a.maximum, b.maximum);
    return Running(maximum, a.sum * exp(a.maximum - maximum) + b.sum * exp(b.maximum - maximum));
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) i: u32) {
    let start = row.x * COLUMNS;
    var partial = IDENTITY;
    for (var column = i; column < COLUMNS; column += 128) {
        partial = merge(partial, Running(logits[start + column], 1));
    }
    let total = workgroupReduce(partial, merge, IDENTITY);
    for (var column = i; column < COLUMNS; column += 128) {
        probabilities[start + column] = exp(logits[start + column] - total.maximum) / total.sum;
    }
}
