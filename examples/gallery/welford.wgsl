// The mean and variance of each row of 1,000, by Welford's method, which a large mean does not upset.
@group(0) @binding(0) var<storage> samples: array<f32>;
@group(0) @binding(1) var<storage, read_write> means_and_variances: array<vec2f>;

const COLUMNS = 1000u;

// `spread` is the sum of the squared distances from the mean.
struct Moments { count: f32, mean: f32, spread: f32 }

fn merge(a: Moments, b: Moments) -> Moments {
    let count = a.count + b.count;
    let gap = b.mean - a.mean;
    let share = b.count / max(count, 1);
    return Moments(count, a.mean + gap * share, a.spread + b.spread + gap * gap * a.count * share);
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) i: u32) {
    var own = Moments();
    for (var column = i; column < COLUMNS; column += 128) {
        own = merge(own, Moments(1, samples[row.x * COLUMNS + column], 0));
    }
    let whole = workgroupReduce(own, merge, Moments());
    if i == 0 {
        means_and_variances[row.x] = vec2(whole.mean, whole.spread / whole.count);
    }
}
